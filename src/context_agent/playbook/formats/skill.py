"""A playbook as a skill, which a coding agent can use without this package."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..._support.errors import InputError
from ...files.skill import LONGEST_NAME, nearest_name
from ..bullets import SECTIONS, Bullet, Playbook, without_labels
from .text import hanging_indent, section_name

# The advice for a skill is 500 lines and 5,000 tokens. These leave room for headings and links.
_PAGE_LINES = 440
_PAGE_BYTES = 16_000

_INTRODUCTION = "Apply those of the lessons below that fit the case. The most helpful come first."
_CHOICES = "The answer must be exactly one of these:"
_TASK_FILE = "references/task.md"
_TASK_ELSEWHERE = f"First read [the task and its allowed answers]({_TASK_FILE})."
_DOUBTFUL = "Use with care: these misled more often than they helped"
_MORE_TITLE = "# More lessons, part"
_MORE = "## More lessons\n\nIf no lesson above fits, search these files:"


def as_skill(playbook: Playbook, name: str) -> dict[str, str]:
    """Each file's content by its path in the skill's folder, with SKILL.md first."""
    if name != (valid := _nearest_name(name)):
        raise InputError(
            f"{name!r} cannot name a skill, which takes up to {LONGEST_NAME} lower-case letters, "
            f"digits and single hyphens. Name its folder {valid!r}."
        )
    head, task, references = _head(playbook, name), _task(playbook), {}
    if _page_share(task) > 0.8:
        references[_TASK_FILE], task = _document(task), _TASK_ELSEWHERE
    first, *later = _pages(_ranked(playbook), taken=_page_share(head + task))
    links = []
    for number, page in enumerate(later, 1):
        path = f"references/lessons-{number}.md"
        references[path] = _document(f"{_MORE_TITLE} {number}", _lessons(page))
        about = ", ".join(dict.fromkeys(_title(bullet) for bullet in page))
        links.append(f"- [Part {number}]({path}): {textwrap.shorten(about, 120)}")
    more = [_MORE, "\n".join(links)] if links else []
    return {"SKILL.md": _document(head, task, _INTRODUCTION, _lessons(first), *more)} | references


def skill_text(playbook: Playbook) -> str:
    """The whole skill as one SKILL.md, however long, named after the playbook."""
    head = _head(playbook, _nearest_name(playbook.name))
    return _document(head, _task(playbook), _INTRODUCTION, _lessons(_ranked(playbook)))


def earlier_references(folder: Path) -> list[Path]:
    """The files that an export wrote beside this folder's SKILL.md, and none of the user's own."""
    parts = sorted(folder.glob("references/lessons-*.md"))
    found = [path for path in parts if _holds(path, _MORE_TITLE)]
    task = folder / _TASK_FILE
    return (
        [*found, task] if task.exists() and _holds(folder / "SKILL.md", _TASK_ELSEWHERE) else found
    )


def _holds(path: Path, words: str) -> bool:
    try:
        return words.encode() in path.read_bytes()
    except OSError:
        return False


def _nearest_name(name: str) -> str:
    return nearest_name(name) or "playbook"


def _ranked(playbook: Playbook) -> list[Bullet]:
    """Every bullet, since the playbook was scored with all of them. The most helpful is first."""
    if all(bullet.is_harmful for bullet in playbook.bullets):
        raise InputError(
            f"The playbook {playbook.name!r} has no {'useful ' * bool(playbook.bullets)}bullets "
            "to make a skill of. Train it or import some first."
        )
    return sorted(playbook.bullets, key=lambda b: (b.harmful - b.helpful, -b.helpful))


def _head(playbook: Playbook, name: str) -> str:
    # JSON's strings are YAML too, and keep a name such as `null` or `2024` text.
    description = json.dumps(_description(playbook, name), ensure_ascii=False)
    bare = name[0].isalpha() and name not in ("null", "true", "false", "yes", "no", "on", "off")
    return (
        f"---\nname: {name if bare else json.dumps(name)}\ndescription: {description}\n---\n\n"
        f"# {name.replace('-', ' ').capitalize()}"
    )


def _description(playbook: Playbook, name: str) -> str:
    """Only the user's own words: a question, or a lesson that quotes one, may be private."""
    subject = name.replace("-", " ")
    task = _one_line(playbook.instructions, 600)
    when = f"the task is: {task}" if task else f"working on {subject} tasks."
    return f"Lessons learned from worked examples of {subject} tasks. Use when {when}"


def _one_line(text: str, limit: int) -> str:
    """The text as one line that is safe in front matter, which readers end at any `---`."""
    text = "".join(c if c.isprintable() else " " for c in text)
    text = " ".join(re.sub("-{3,}", "—", text).split())
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0] + "…"


def _task(playbook: Playbook) -> str:
    choices = "\n".join(f"- {hanging_indent(choice)}" for choice in playbook.choices)
    return _document(
        playbook.instructions.strip(), *([_CHOICES, choices] if choices else [])
    ).strip()


def _pages(bullets: Sequence[Bullet], taken: float) -> Iterator[list[Bullet]]:
    """The bullets in order, a page at a time. A part of the first page is `taken` already."""
    page: list[Bullet] = []
    sections = set[str]()
    for bullet in bullets:
        alone = _page_share(_lessons([bullet]) + "\n")
        size = _page_share(_item(bullet)) if _title(bullet) in sections else alone
        if taken + size > 1:
            yield page
            page, sections, taken, size = [], set(), 0, alone
        page.append(bullet)
        sections.add(_title(bullet))
        taken += size
    yield page


def _page_share(text: str) -> float:
    """How much of a page the text takes."""
    lines, size = text.count("\n") + 1, len(text.encode(errors="replace"))
    return max(lines / _PAGE_LINES, size / _PAGE_BYTES)


def _lessons(bullets: Sequence[Bullet]) -> str:
    sections: dict[str, list[str]] = {}
    for bullet in bullets:
        sections.setdefault(_title(bullet), []).append(_item(bullet))
    return "\n\n".join(f"## {title}\n\n" + "\n".join(items) for title, items in sections.items())


def _item(bullet: Bullet) -> str:
    return f"- {hanging_indent(without_labels(bullet.text))}"


def _title(bullet: Bullet) -> str:
    if bullet.is_harmful:
        return _DOUBTFUL
    name = section_name(bullet.section)
    return name.capitalize() if name in SECTIONS else name


def _document(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
