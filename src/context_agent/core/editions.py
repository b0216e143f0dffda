"""Editions of the prompts, and what a run that began under another one had reached."""

import re
from collections.abc import Mapping
from typing import Self

from .._support.frozen import Frozen
from .criteria import Candidate
from .journal import PROGRAM
from .state import PAUSES, CycleResult, ProgramResult

EDITION = 2
"""Of all that decides what a run asks: the prompts, the checks and the ranking.

Raise it once after each release. `tests/release` fails until it is above that of every fixture.
"""

_CYCLE = re.compile(r"(\d+)/")


class CarriedOver(Frozen):
    """Where a run stood when another edition took it up. Its journal cannot be replayed to here."""

    result: ProgramResult | None
    program: str | None
    """As JSON. `None` if the run stopped before it had one."""
    cycle: int
    """The last one that was begun."""
    effects: tuple[int, ...]
    """The cycles in which a tool call was begun that can change things."""

    @classmethod
    def of(cls, entries: Mapping[str, str], result: ProgramResult | None) -> Self:
        cycles = {key: int(found[1]) for key in entries if (found := _CYCLE.match(key))}
        scored = [cycle.cycle for cycle in result.history] if result else []
        return cls(
            result=result,
            program=entries.get(PROGRAM),
            cycle=max([*cycles.values(), *scored], default=0),
            effects=tuple({cycle for key, cycle in cycles.items() if key.endswith("/begun")}),
        )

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

    def had_effects_at(self, key: str) -> bool:
        """Whether the work at this position may repeat a tool call that changed something."""
        return bool((found := _CYCLE.match(key)) and int(found[1]) in self.effects)


class Header(Frozen):
    """How to read a journal. One that has no header is from the first release."""

    edition: int = 1
    round: int = 0
    """Rises whenever the run is to leave the path that it recorded. Each entry names its own."""
    carried: CarriedOver | None = None
