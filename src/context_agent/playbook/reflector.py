"""The Reflector: studies one outcome, tags the bullets that took part, and draws a lesson."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from ..criteria import Candidate
from ..framing import framed, listed, paragraphs
from ..models.schemas import choice, record, several, string
from ..run import Run
from .bullets import Playbook, without_labels
from .generator import choices_line
from .rows import Row
from .shelf import Shown

INSTRUCTIONS = """\
You study an attempt at a task, and write one lesson that will get similar questions right. \
The lesson is a general rule that stands alone: it says when it applies and what to do, and \
does not repeat this question's own numbers or names.

Reply with JSON only: {"diagnosis": "why the attempt was right or wrong, in brief", \
"lesson": "When ..., ...", "kind": "KIND", "helpful": [], "harmful": []}
KIND is strategy, formula, code, mistake, heuristic or clue. helpful and harmful take the ids \
of the playbook's lessons that led towards the right answer, or away from it."""
AGAIN = "Check this reflection against the facts above, and give a better one:"

SECTION_OF = {
    "strategy": "STRATEGIES & INSIGHTS",
    "formula": "FORMULAS & CALCULATIONS",
    "code": "CODE SNIPPETS & TEMPLATES",
    "mistake": "COMMON MISTAKES TO AVOID",
    "heuristic": "PROBLEM-SOLVING HEURISTICS",
    "clue": "CONTEXT CLUES & INDICATORS",
}
ANSWER_TOKENS = 400


@dataclass(frozen=True)
class Outcome:
    """A row, the bullets that were shown for it, and the scored answer."""

    id: str
    row: Row
    shown: Sequence[Shown]
    candidate: Candidate

    @property
    def is_error(self) -> bool:
        return bool(self.candidate.defect or self.candidate.names("ERROR"))

    @property
    def is_right(self) -> bool:
        scored = self.candidate
        return bool(scored.verdicts) and scored.score == len(scored.verdicts)

    @property
    def involved(self) -> list[Shown]:
        """The bullets that it used; if it does not say, those that it was shown."""
        return [b for b in self.shown if b.id in self.candidate.used or not self.candidate.used]


class Reflection(BaseModel):
    lesson: str
    diagnosis: str = ""
    kind: str = ""
    helpful: list[str] = []
    harmful: list[str] = []

    @property
    def section(self) -> str:
        return SECTION_OF.get(self.kind.lower(), "OTHERS")


async def reflect(
    run: Run, key: str, playbook: Playbook, outcome: Outcome, rounds: int, instructions: str
) -> Reflection | None:
    """The last readable reflection of these rounds. Raises `RunPaused`."""
    ids = [bullet.id for bullet in outcome.involved]
    tags = several(choice(*ids), 0, len(ids))
    fields = {"diagnosis": string(300), "lesson": string(400), "kind": choice(*SECTION_OF)}
    reflection = None
    for number in range(rounds):
        reply = await run.ask(
            f"{key}/{number}",
            "reflector",
            paragraphs(
                INSTRUCTIONS,
                instructions,
                framed("task", paragraphs(playbook.instructions, choices_line(playbook))),
            ),
            paragraphs(
                _facts(outcome), f"{AGAIN}\n{reflection.model_dump_json()}" if reflection else ""
            ),
            answer_tokens=ANSWER_TOKENS,
            schema=record(fields | ({"helpful": tags, "harmful": tags} if ids else {})),
        )
        reflection = reply.parse(Reflection) or reflection
    if reflection is None:
        return None
    lesson, label = without_labels(reflection.lesson), label_among(playbook, outcome.row)
    if label and label not in choices_in(playbook, lesson):
        # A rule that does not lead to the right choice would be found again, and mislead.
        question = textwrap.shorten(outcome.row.question, 200)
        lesson = f'For a question like "{question}", the answer is {label}.'
    harmful = [id for id in ids if id in reflection.harmful]
    helpful = [id for id in ids if id in reflection.helpful and id not in harmful]
    return reflection.model_copy(update={"lesson": lesson, "helpful": helpful, "harmful": harmful})


def label_among(playbook: Playbook, row: Row) -> str | None:
    """The row's label, where the answers are a fixed list and code can tell who names it."""
    return next(
        (c for c in playbook.choices if c.casefold() == (row.answer or "").casefold()), None
    )


def choices_in(playbook: Playbook, text: str) -> set[str]:
    return {c for c in playbook.choices if re.search(rf"(?<!\w){re.escape(c)}(?!\w)", text, re.I)}


def _facts(outcome: Outcome) -> str:
    row, candidate = outcome.row, outcome.candidate
    failed = [v for v in candidate.verdicts if v.status == "FAIL" and v.criterion != "answer"]
    return paragraphs(
        framed("playbook", "\n".join(f"[{b.id}] {b.text}" for b in outcome.involved)),
        framed("question", row.question),
        framed("working", candidate.trace),
        framed("attempt", candidate.text),
        framed("right_answer", row.answer or ""),
        framed("feedback", row.feedback),
        listed("It failed these criteria:", [f"{v.criterion}: {v.reason}" for v in failed]),
        f"The attempt was {'right' if outcome.is_right else 'wrong'}."
        if candidate.verdicts
        else "",
    )
