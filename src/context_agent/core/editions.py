"""Editions of the prompts, and what a run that began under another one had reached."""

import re
from collections.abc import Collection
from typing import Self

from .._support.frozen import Frozen
from .criteria import Candidate
from .failures import failed_from, wrote_nothing_usable
from .state import PAUSES, CycleResult, ProgramResult

EDITION = 2
"""Of all that decides what a run asks: the prompts, the checks and the ranking.

Raise it once after each release. `tests/release` fails until it is above that of every fixture.
"""


def cycle_of(key: str) -> int | None:
    """The cycle of a position in the journal. Bootstrap, for one, has none."""
    found = re.match(r"(\d+)/", key)
    return int(found[1]) if found else None


class CarriedOver(Frozen):
    """Where a run stood when another edition took it up. Its journal cannot be replayed to here."""

    result: ProgramResult | None
    cycle: int
    """The last one that was begun."""

    @classmethod
    def of(cls, keys: Collection[str], result: ProgramResult | None) -> Self:
        history = result.history if result else ()
        begun = max([0, *(cycle_of(key) or 0 for key in keys), *(c.cycle for c in history)])
        if result is None or not history or (failed := failed_from(result)) is None:
            return cls(result=result, cycle=begun)
        # A run that failed is not finished, and has the cycles that it wasted once more.
        usable = (
            cycle.model_copy(update={"candidates": kept})
            for cycle in history
            if (kept := tuple(c for c in cycle.candidates if not c.defect or cycle.cycle < failed))
        )
        reopened = result.model_copy(update={"history": tuple(usable), "stop_reason": "unfinished"})
        return cls(result=reopened, cycle=0 if wrote_nothing_usable(history) else begun)

    @property
    def is_finished(self) -> bool:
        return self.result is not None and self.result.stop_reason not in PAUSES

    @property
    def history(self) -> dict[int, CycleResult]:
        """A run that was killed kept none."""
        return {cycle.cycle: cycle for cycle in self.result.history} if self.result else {}

    @property
    def lone_best(self) -> Candidate | None:
        """The best text of a run that was killed, which kept nothing else."""
        kept = self.result
        if kept is None or kept.history or not (kept.criteria and kept.verdicts) or kept.unchanged:
            return None
        return Candidate(text=kept.best_output, verdicts=kept.verdicts)


class Header(Frozen):
    """How to read a journal. One that has no header is from the first release."""

    edition: int = 1
    round: int = 0
    """Rises whenever the run is to leave the path that it recorded. Each entry names its own."""
    first_trusted_round: int = 0
    """The answers of a run that failed under another edition are not known to be good."""
    effects: frozenset[int] = frozenset()
    """The cycles in which an earlier round began a tool call that can change things."""
    carried: CarriedOver | None = None

    def next_round(self, keys: Collection[str]) -> Self:
        """For a journal with these keys, whose run may now ask what it did not ask before."""
        effects = {cycle_of(key) for key in keys if key.endswith("/begun")} - {None}
        return self.model_copy(update={"round": self.round + 1, "effects": frozenset(effects)})
