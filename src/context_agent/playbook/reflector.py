"""The Reflector: studies one outcome, tags the bullets that took part, and draws a lesson."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from .._support.prompt_parts import framed, listed, paragraphs
from ..checks.numbers import only_number
from ..core.criteria import Candidate
from ..engine.run import Run
from ..models.schemas import choice, record, several, string
from ..rows.reading import Row
from .bullets import Playbook, normalized, without_labels
from .generator import task_description
from .open_playbook import ShownBullet

# The lesson is asked for in two halves, because a small model would give only the second.
INSTRUCTIONS = """\
You study an attempt at a task, and write one lesson that will get similar questions right: a \
general rule, without this question's own numbers or names. `when` says what such questions ask.

Reply with JSON only, as in this example from another task:
{"diagnosis": "It gave minutes, and hours were wanted.", "when": "the question asks how long a \
trip takes", "then": "divide distance by speed, and give hours", "kind": "formula"}
kind is strategy, formula, code, mistake, heuristic or clue. If a playbook is shown, add \
"helpful" and "harmful": the ids that led towards the right answer, and away from it."""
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
class AnsweredRow:
    """A row, the bullets that were shown for it, and the scored answer."""

    id: str
    row: Row
    shown: Sequence[ShownBullet]
    candidate: Candidate

    @property
    def is_error(self) -> bool:
        return bool(self.candidate.defect or self.candidate.names("ERROR"))

    @property
    def is_right(self) -> bool:
        scored = self.candidate
        return bool(scored.verdicts) and scored.score == len(scored.verdicts)

    @property
    def involved(self) -> list[ShownBullet]:
        """The bullets that the answer used, or all that were shown if it names none."""
        return [b for b in self.shown if b.id in self.candidate.used or not self.candidate.used]


class Reflection(BaseModel):
    diagnosis: str = ""
    when: str
    then: str = ""
    kind: str = ""
    helpful: list[str] = []
    harmful: list[str] = []

    @property
    def lesson(self) -> str:
        when, then = (without_labels(half).rstrip(".,") for half in (self.when, self.then))
        when = re.sub(r"^(?:when|if)\s+", "", when, flags=re.IGNORECASE)
        when = re.sub(r"^(?:The|An?)\b", lambda article: article[0].lower(), when)
        return f"When {when}, {then}." if when and then else then and f"{then}."

    @property
    def section(self) -> str:
        return SECTION_OF.get(self.kind.lower(), "OTHERS")


async def reflect(
    run: Run, key: str, playbook: Playbook, outcome: AnsweredRow, rounds: int, instructions: str
) -> Reflection | None:
    """Ask the Reflector `rounds` times, and return its last readable reply. Raises `RunPaused`."""
    # With a bare choice there is no working to blame on a bullet, and a small model that is shown
    # the bullet of a wrong choice copies its condition into the lesson for the right one.
    involved = [] if playbook.is_bare_choice else outcome.involved
    ids = [bullet.id for bullet in involved]
    tags = several(choice(*ids), 0, len(ids))
    label = right_choice(playbook, outcome.row)
    advice_on_scale = _percent_advice(outcome)
    known = f"the answer is {label}" if label else advice_on_scale
    fields = {
        "diagnosis": string(300),
        "when": string(200),
        "then": choice(known) if known and run.models["reflector"].small else string(400),
        "kind": choice(*SECTION_OF),
    }
    reflection = None
    for number in range(rounds):
        reply = await run.ask(
            f"{key}/{number}",
            "reflector",
            paragraphs(
                INSTRUCTIONS,
                instructions,
                framed("task", task_description(playbook)),
            ),
            paragraphs(
                _facts(outcome, involved),
                advice_on_scale and f"It is off by a factor of 100: it should {advice_on_scale}.",
                f"{AGAIN}\n{reflection.model_dump_json()}" if reflection else "",
            ),
            answer_tokens=ANSWER_TOKENS,
            schema=record(fields | ({"helpful": tags, "harmful": tags} if ids else {})),
        )
        reflection = reply.parse(Reflection) or reflection
    if reflection is None:
        return None
    if label and label not in playbook.choices_in(reflection.then):
        # A rule that does not lead to the right choice would be found again, and mislead.
        advice = "" if playbook.choices_in(reflection.then) else reflection.then.rstrip(".")
        reflection.then = f"{advice}{', so ' * bool(advice)}the answer is {label}"
    if label and re.search(r"\b(?:correct|right) answer\b", reflection.when):
        reflection.when = f'the question is like "{outcome.row.question[:200]}"'
    harmful = [id for id in ids if id in reflection.harmful]
    helpful = [id for id in ids if id in reflection.helpful and id not in harmful]
    return reflection.model_copy(update={"helpful": helpful, "harmful": harmful})


def right_choice(playbook: Playbook, row: Row) -> str | None:
    """The playbook's choice that is this row's answer, or `None` if none of them is."""
    return next(
        (c for c in playbook.choices if normalized(c) == normalized(row.answer or "")), None
    )


def _percent_advice(outcome: AnsweredRow) -> str:
    """Advice for an answer that is off by a factor of 100, and otherwise "".

    Left to itself, a model blames the formula for mixing up per cent and fractions.
    """
    given, right = only_number(outcome.candidate.text), only_number(outcome.row.answer or "")
    if not (given and right) or outcome.is_right:
        return ""
    if 80 <= given / right <= 125:  # Either may be rounded.
        return "give a fraction of 1, not a percentage (0.25 for 25%)"
    return "give a percentage, not a fraction (25 for 25%)" if 80 <= right / given <= 125 else ""


def _facts(outcome: AnsweredRow, involved: Sequence[ShownBullet]) -> str:
    row, candidate = outcome.row, outcome.candidate
    failed = [v for v in candidate.verdicts if v.status == "FAIL" and v.criterion != "answer"]
    return paragraphs(
        framed("playbook", "\n".join(f"[{b.id}] {b.text}" for b in involved)),
        framed("working", candidate.trace),
        framed("attempt", candidate.text),
        framed("question", row.question),
        framed("right_answer", row.answer or ""),
        framed("feedback", row.feedback),
        listed("It failed these criteria:", [f"{v.criterion}: {v.reason}" for v in failed]),
        f"The attempt was {'right' if outcome.is_right else 'wrong'}."
        if candidate.verdicts
        else "",
    )
