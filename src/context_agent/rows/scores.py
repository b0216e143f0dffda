"""One verdict for each answered row, and the count of right answers."""

import math
from collections.abc import Iterable

from .._support.frozen import Frozen
from ..core.criteria import Candidate, Verdict

Z = 1.96


class Score(Frozen):
    correct: int = 0
    total: int = 0
    errors: int = 0
    """Rows with no usable answer or verdict. They are in the total, and are not wrong answers."""

    def plus(self, verdicts: Iterable[Verdict]) -> "Score":
        statuses = [verdict.status for verdict in verdicts]
        return Score(
            correct=self.correct + statuses.count("PASS"),
            total=self.total + len(statuses),
            errors=self.errors + statuses.count("ERROR"),
        )

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson confidence interval of the share of right answers."""
        middle, weight = self.correct + Z**2 / 2, self.total + Z**2
        wrong = self.total - self.correct
        spread = Z * math.sqrt(self.correct * wrong / max(self.total, 1) + Z**2 / 4)
        return max(middle - spread, 0) / weight, (middle + spread) / weight

    def __str__(self) -> str:
        share = (
            f"{self.correct:,} of {self.total:,} right ({self.correct / max(self.total, 1):.0%})"
        )
        return share + (f", {self.errors} in error" if self.errors else "")


def score(verdicts: Iterable[Verdict]) -> Score:
    return Score().plus(verdicts)


def row_verdicts(answers: Iterable[Candidate]) -> tuple[Verdict, ...]:
    """Each answer's worst verdict, named after its row. Unscored answers are left out."""
    verdicts = []
    for answer in answers:
        by_status = {verdict.status: verdict for verdict in reversed(answer.verdicts)}
        if worst := by_status.get("ERROR") or by_status.get("FAIL") or by_status.get("PASS"):
            verdicts.append(worst.model_copy(update={"criterion": answer.task, "quote": None}))
        elif answer.defect:
            verdicts.append(
                Verdict(
                    criterion=answer.task, status="ERROR", basis="checked", reason=answer.defect
                )
            )
    return tuple(verdicts)
