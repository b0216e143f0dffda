"""The learning curve of a training."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.criteria import Verdict
from ..core.state import CycleResult
from ..rows.scores import Score, score

MOST_POINTS = 20
FEWEST_ROWS_PER_POINT = 4


class Point(NamedTuple):
    rows: int
    """How many rows had been answered at this point, over all passes."""
    score: Score

    @property
    def percent(self) -> float:
        return 100 * self.score.correct / self.score.total


class Curve(NamedTuple):
    training: list[Point]
    """The score of each group of rows, each of which was answered before it was learned from."""
    validation: list[Point]
    rows: int


def learning_curve(history: Sequence[CycleResult]) -> Curve:
    answered: list[Verdict] = []
    validation = []
    for cycle in history:
        if cycle.verdicts and cycle.verdicts[0].criterion.startswith("validation"):
            validation.append(Point(len(answered), score(cycle.verdicts)))
        else:
            answered += cycle.verdicts
    rows = len(answered)
    # Groups are nearly equal in size, since a small last one would make the last point noisy.
    count = min(MOST_POINTS, max(rows // FEWEST_ROWS_PER_POINT, 1)) if rows else 0
    edges = [(rows * n // count, rows * (n + 1) // count) for n in range(count)]
    return Curve([Point(end, score(answered[start:end])) for start, end in edges], validation, rows)
