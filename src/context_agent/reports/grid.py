"""How the best text did on each criterion, cycle by cycle."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.criteria import Criterion, Status
from ..core.state import CycleResult


class Cell(NamedTuple):
    cycle: int
    status: Status | None
    """`None` when there was no best text yet, or it had no verdict on the criterion."""
    lost: bool
    """A pass was given up in this cycle for a higher score."""


def criteria_by_cycle(
    criteria: Sequence[Criterion], history: Sequence[CycleResult]
) -> dict[str, list[Cell]]:
    """For each criterion's name, in order, one cell for each entry of `history`."""
    grid: dict[str, list[Cell]] = {criterion.name: [] for criterion in criteria}
    for cycle in history:
        statuses = {verdict.criterion: verdict.status for verdict in cycle.verdicts}
        for name, row in grid.items():
            row.append(Cell(cycle.cycle, statuses.get(name), name in cycle.lost))
    return grid
