"""The Curator: fits a batch's lessons in among the related bullets, by small changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, JsonValue, RootModel, ValidationError

from .._support.prompt_parts import framed, paragraphs
from ..engine.run import Run
from ..models.profile import LARGE
from ..models.schemas import Schema, choice, record, string
from .bullets import Bullet, Playbook, without_labels
from .generator import task_description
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
PURPOSE = """\
Those who answer the task's questions see a few bullets and nothing else, so each must stand \
alone. Prefer one general rule to several narrow ones: where a lesson widens or corrects a bullet, \
patch it. Patch each bullet once, with all that the lessons add to it, and answer "same ID" for \
the others. Keep apart rules that lead to different answers."""
FOR_A_SMALL_READER = """\
The reader is a small model, so keep each bullet short, with one clear condition. Where a patch \
would need a second condition or an exception, add the lesson instead."""
TOKENS_PER_ITEM = 200
QUESTION_SHOWN = 500

Pair = tuple[Bullet, Bullet]


@dataclass(frozen=True)
class Lesson:
    """A proposed new bullet, and the existing bullets that it may repeat."""

    add: Add
    related: Sequence[Bullet]
    corrects: str | None = None
    """The id of the related bullet that the Reflector meant it to replace."""


class Curation(NamedTuple):
    changes: list[Change]
    told_apart: set[frozenset[str]]
    """The texts of a lesson and a related bullet, where the Curator said that the lesson is new."""


class _CuratorAction(BaseModel):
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
    """Ask the Curator which lessons and pairs repeat each other, and return the changes.

    Where its answer is unreadable or names an unknown id, the lesson is added and the pair is kept.
    Raises `RunPaused`.
    """
    open_lessons = {f"lesson {n}": x for n, x in enumerate(lessons, 1) if x.related}
    open_pairs = {f"pair {n}": pair for n, pair in enumerate(pairs, 1)}
    decisions: dict[str, JsonValue] = {}
    if open_lessons or open_pairs:
        is_large = run.profile("curator") is LARGE
        task = _purpose(run, playbook) if is_large else ""
        bullets = {b.id: b for x in lessons for b in x.related} | {
            b.id: b for p in pairs for b in p
        }
        items = [
            f"{name} (compare with {', '.join(b.id for b in x.related)}): {x.add.text}"
            + (_origin(x) if is_large else "")
            for name, x in open_lessons.items()
        ] + [f"{name}: {a.id} and {b.id}" for name, (a, b) in open_pairs.items()]
        reply = await run.ask(
            key,
            "curator",
            paragraphs(INSTRUCTIONS, instructions, task),
            paragraphs(
                framed("playbook", "\n".join(map(str, bullets.values()))),
                framed("items", "\n".join(items)),
            ),
            answer_tokens=TOKENS_PER_ITEM * len(items) * (2 if is_large else 1),
            schema=record(
                {name: _lesson_schema(x, is_large) for name, x in open_lessons.items()}
                | {name: _pair_schema(pair) for name, pair in open_pairs.items()}
            ),
        )
        decisions = parsed.root if (parsed := reply.parse(RootModel[dict[str, JsonValue]])) else {}

    changes: list[Change] = []
    told_apart: set[frozenset[str]] = set()
    for number, lesson in enumerate(lessons, 1):
        decision = _read_action(decisions.get(f"lesson {number}"))
        changes += _changes_for_lesson(playbook, lesson, decision, changes)
        if decision.action.lower() == "add":
            told_apart |= {frozenset((lesson.add.text, bullet.text)) for bullet in lesson.related}
    for name, pair in open_pairs.items():
        changes += _changes_for_pair(pair, _read_action(decisions.get(name)))
    return Curation(changes, told_apart)


def _purpose(run: Run, playbook: Playbook) -> str:
    reader = "" if run.profile("target") is LARGE else FOR_A_SMALL_READER
    return paragraphs(PURPOSE, reader, framed("task", task_description(playbook)))


def _origin(lesson: Lesson) -> str:
    question = " ".join(" ".join(lesson.add.questions).split())[:QUESTION_SHOWN]
    corrects = f"\n  It is meant to correct {lesson.corrects}." if lesson.corrects else ""
    return (question and f"\n  Learned from: {question}") + corrects


def _lesson_schema(lesson: Lesson, is_large: bool) -> Schema:
    actions = [f"{verb} {bullet.id}" for bullet in lesson.related for verb in ("same", "patch")]
    return record({"action": choice("add", *actions), "text": string(1200 if is_large else 600)})


def _pair_schema(pair: Pair) -> Schema:
    return record({"action": choice("keep", "merge", *(f"retire {bullet.id}" for bullet in pair))})


def _read_action(said: JsonValue) -> _CuratorAction:
    try:
        return _CuratorAction.model_validate({"action": said} if isinstance(said, str) else said)
    except ValidationError:
        return _CuratorAction(action="")


def _changes_for_lesson(
    playbook: Playbook, lesson: Lesson, decision: _CuratorAction, earlier: list[Change]
) -> list[Change]:
    bullet = next((b for b in lesson.related if b.id in decision.action), None)
    if bullet is None:
        return [lesson.add]
    taught = Tag(id=bullet.id, questions=lesson.add.questions)
    if decision.action.lower().startswith("same"):
        return [taught]
    text = without_labels(decision.text or "")
    # A patch must not wear a bullet down, change the choice that it names, or undo another patch.
    is_sound = (
        2 * len(text) >= len(bullet.text)
        and playbook.choices_in(text) >= playbook.choices_in(bullet.text)
        and not any(isinstance(change, Patch) and change.id == bullet.id for change in earlier)
    )
    return [Patch(id=bullet.id, text=text), taught] if is_sound else [lesson.add]


def _changes_for_pair(pair: Pair, decision: _CuratorAction) -> list[Change]:
    lesser, better = sorted(pair, key=lambda b: (b.helpful - b.harmful, len(b.text)))
    if decision.action.lower().startswith("merge"):
        return [Retire(id=lesser.id, into=better.id)]
    wrong = [bullet for bullet in pair if decision.action.lower() == f"retire {bullet.id}"]
    return [Retire(id=bullet.id) for bullet in wrong]
