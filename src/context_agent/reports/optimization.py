"""What a report shows of an optimised prompt: the gain, the curve, and the rows by candidates."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.criteria import Status
from ..core.optimization import AskedRow, Optimization, PairedComparison, Part, TriedPrompt

PARTS: tuple[Part, ...] = ("test", "validation", "training")


class Step(NamedTuple):
    """A prompt became the best."""

    rollouts: int
    score: int
    prompt: TriedPrompt


class AnswerGrid(NamedTuple):
    """The rows of one part, by the prompts that answered any of them."""

    part: Part
    rows: list[AskedRow]
    prompts: list[TriedPrompt]

    def tally(self, prompt: TriedPrompt) -> tuple[int, int]:
        """How many it got right, and how many it answered."""
        answers = [prompt.answers[row.id] for row in self.rows if row.id in prompt.answers]
        return sum(answer.status == "PASS" for answer in answers), len(answers)


@dataclass
class OptimizationContent:
    record: Optimization

    @property
    def outcome(self) -> tuple[Status | None, str]:
        """Of a run that finished. Wrong answers do not fail it, and right ones show no gain."""
        if self.record.gain_is_shown:
            return "PASS", "A gain is shown"
        return None, "No gain is shown"

    @property
    def comparisons(self) -> list[PairedComparison]:
        """The one that decides comes first. If the seed stayed the best, nothing is compared."""
        record = self.record
        return [c for c in (record.test, record.validation) if c and record.best]

    @property
    def validation_rows(self) -> int:
        return sum(row.part == "validation" for row in self.record.rows)

    @property
    def curve(self) -> list[Step]:
        return sorted(
            (
                Step(prompt.accepted_at or 0, prompt.validation_score, prompt)
                for prompt in self.record.candidates
                if prompt.fate in ("seed", "accepted") and prompt.validation_score is not None
            ),
            key=lambda step: (step.rollouts, step.score),
        )

    @property
    def grids(self) -> list[AnswerGrid]:
        grids = []
        for part in PARTS:
            if rows := [row for row in self.record.rows if row.part == part]:
                rows.sort(key=lambda row: (len(row.id), row.id))  # So that 2 comes before 10.
                ids = {row.id for row in rows}
                prompts = [p for p in self.record.candidates if not ids.isdisjoint(p.answers)]
                grids.append(AnswerGrid(part, rows, prompts))
        return grids

    def name(self, prompt: TriedPrompt) -> str:
        return f"Candidate {prompt.number}" if prompt.number else "Your prompt"

    def fate(self, prompt: TriedPrompt) -> str:
        if prompt.number == self.record.returned:
            return "returned"
        if prompt.number == self.record.best:
            return "the best in validation, but worse than yours on the test rows"
        return {"seed": "replaced", "accepted": "the best for a time"}.get(prompt.fate, prompt.fate)

    def change(self, comparison: PairedComparison) -> float:
        """In the share of right answers."""
        return (comparison.after - comparison.before) / max(comparison.rows, 1)

    def points(self, share: float) -> str:
        return f"{share * 100:+z.0f}"
