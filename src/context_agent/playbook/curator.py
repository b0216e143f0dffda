"""The Curator: fits a batch's lessons in among the related bullets, by small changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, JsonValue, RootModel, ValidationError

from .._support.prompt_parts import framed, paragraphs
from ..engine.run import Run
from ..models.schemas import Schema, choice, record, string
from .bullets import Bullet, Playbook, without_labels
from .merge import Add, Change, Patch, Retire, Tag

INSTRUCTIONS = """\
You keep a playbook of lessons free of repeats and contradictions. Decide on each item.

For a lesson:
- "add": it says something that no bullet says.
- "same ID": that bullet says it already.
- "patch ID": that bullet is incomplete or wrong. Give its new text, with all that was right in it.
For a pair of bullets:
- "keep": they differ in a condition, a number or an operation, and both hold.
- "merge": they say the same.
- "retire ID": they contradict each other, and that one is wrong.

Reply with JSON only: {"lesson 1": {"action": "add", "text": ""}, "pair 1": {"action": "keep"}}
Leave text empty except for a patch."""
TOKENS_PER_ITEM = 200

Pair = tuple[Bullet, Bullet]


@dataclass(frozen=True)
class Lesson:
    """What code adds if the Curator says nothing else, and the bullets that it may repeat."""

    add: Add
    related: Sequence[Bullet]


class Curation(NamedTuple):
    changes: list[Change]
    told_apart: set[frozenset[str]]
    """The texts of a lesson and a related bullet, where the Curator said that the lesson is new."""


class _Ruling(BaseModel):
    action: str
    text: str | None = ""


async def curate(
    run: Run,
    key: str,
    playbook: Playbook,
    lessons: Sequence[Lesson],
    pairs: Sequence[Pair],
    instructions: str,
) -> Curation:
    """Raises `RunPaused`. A ruling that cannot be read, or names an unknown id, changes least."""
    open_lessons = {f"lesson {n}": x for n, x in enumerate(lessons, 1) if x.related}
    open_pairs = {f"pair {n}": pair for n, pair in enumerate(pairs, 1)}
    rulings: dict[str, JsonValue] = {}
    if open_lessons or open_pairs:
        bullets = {b.id: b for x in lessons for b in x.related} | {
            b.id: b for p in pairs for b in p
        }
        items = [
            f"{name} (compare with {', '.join(b.id for b in x.related)}): {x.add.text}"
            for name, x in open_lessons.items()
        ] + [f"{name}: {a.id} and {b.id}" for name, (a, b) in open_pairs.items()]
        reply = await run.ask(
            key,
            "curator",
            paragraphs(INSTRUCTIONS, instructions),
            paragraphs(
                framed("playbook", "\n".join(map(str, bullets.values()))),
                framed("items", "\n".join(items)),
            ),
            answer_tokens=TOKENS_PER_ITEM * len(items),
            schema=record(
                {name: _for_lesson(x) for name, x in open_lessons.items()}
                | {name: _for_pair(pair) for name, pair in open_pairs.items()}
            ),
        )
        rulings = parsed.root if (parsed := reply.parse(RootModel[dict[str, JsonValue]])) else {}

    changes: list[Change] = []
    told_apart: set[frozenset[str]] = set()
    for number, lesson in enumerate(lessons, 1):
        ruling = _ruling(rulings.get(f"lesson {number}"))
        changes += _placed(playbook, lesson, ruling, changes)
        if ruling.action.lower() == "add":
            told_apart |= {frozenset((lesson.add.text, bullet.text)) for bullet in lesson.related}
    for name, pair in open_pairs.items():
        changes += _resolved(pair, _ruling(rulings.get(name)))
    return Curation(changes, told_apart)


def _for_lesson(lesson: Lesson) -> Schema:
    actions = [f"{verb} {bullet.id}" for bullet in lesson.related for verb in ("same", "patch")]
    return record({"action": choice("add", *actions), "text": string(600)})


def _for_pair(pair: Pair) -> Schema:
    return record({"action": choice("keep", "merge", *(f"retire {bullet.id}" for bullet in pair))})


def _ruling(said: JsonValue) -> _Ruling:
    try:
        return _Ruling.model_validate({"action": said} if isinstance(said, str) else said)
    except ValidationError:
        return _Ruling(action="")


def _placed(
    playbook: Playbook, lesson: Lesson, ruling: _Ruling, earlier: list[Change]
) -> list[Change]:
    bullet = next((b for b in lesson.related if b.id in ruling.action), None)
    if bullet is None:
        return [lesson.add]
    taught = Tag(id=bullet.id, questions=lesson.add.questions)
    if ruling.action.lower().startswith("same"):
        return [taught]
    text = without_labels(ruling.text or "")
    # A patch must not wear a bullet down, change the choice that it names, or undo another patch.
    is_sound = (
        2 * len(text) >= len(bullet.text)
        and playbook.choices_in(text) >= playbook.choices_in(bullet.text)
        and not any(isinstance(change, Patch) and change.id == bullet.id for change in earlier)
    )
    return [Patch(id=bullet.id, text=text), taught] if is_sound else [lesson.add]


def _resolved(pair: Pair, ruling: _Ruling) -> list[Change]:
    lesser, better = sorted(pair, key=lambda b: (b.helpful - b.harmful, len(b.text)))
    if ruling.action.lower().startswith("merge"):
        return [Retire(id=lesser.id, into=better.id)]
    wrong = [bullet for bullet in pair if ruling.action.lower() == f"retire {bullet.id}"]
    return [Retire(id=bullet.id) for bullet in wrong]
