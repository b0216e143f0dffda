"""Which rows each cycle of a playbook program answers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from .rows import Row

if TYPE_CHECKING:
    from .program import PlaybookProgram


@dataclass(frozen=True)
class Step:
    kind: Literal["learn", "score", "rest"]
    rows: dict[str, Row]
    """By an id that stays the same in every epoch."""
    epoch: int = 0


def schedule(program: "PlaybookProgram") -> list[Step]:
    """Decide comes before Mutate, so a last batch needs a cycle after it to be learned at all."""
    rows = [(f"row {n}", row) for n, row in enumerate(program.rows, 1)]
    if program.schedule == "evaluate":
        return [Step("score", dict(rows))]
    held_out = {f"validation {n}": row for n, row in enumerate(program.validation, 1)}
    steps = [Step("score" if held_out else "rest", held_out)]
    for epoch in range(1, program.epochs + 1):
        starts = range(0, len(rows), program.batch_size)
        steps += [Step("learn", dict(rows[at : at + program.batch_size]), epoch) for at in starts]
        if held_out:
            steps.append(Step("score", held_out, epoch))
    return steps if held_out else [*steps, Step("rest", {})]
