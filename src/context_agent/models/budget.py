"""One budget over every role, reserved before each attempt."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pydantic import Field
from pydantic_ai.usage import RequestUsage

from ..errors import BudgetSpent
from ..frozen import Frozen
from ..journal import Charge
from ..state import Usage
from .endpoint import Endpoint

SMALLEST_OUTPUT = 32


class Budget(Frozen):
    """Limits on one run, over all its sittings. `None` is no limit."""

    max_calls: int | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    """In US dollars."""
    max_time: float | None = Field(default=None, ge=0)
    """In seconds."""
    max_tool_calls: int | None = Field(default=None, ge=0)

    def passed_by(self, usage: Usage) -> str | None:
        """The flag of the first limit that this usage passes."""
        for name, used in (
            ("calls", usage.calls),
            ("tokens", usage.tokens),
            ("cost", usage.cost or 0),
        ):
            if (limit := getattr(self, f"max_{name}")) is not None and used > limit:
                return f"--max-{name} {limit:.10g}"
        return None


@dataclass(frozen=True)
class Reservation:
    number: int
    most: Usage


class Meter:
    """Counts what a run spends, and refuses an attempt that could pass the budget."""

    def __init__(
        self, budget: Budget, earlier: Iterable[Charge], record: Callable[[int, Charge], None]
    ) -> None:
        self.budget = budget
        self._record = record
        self._measured = self._counted = Usage()
        self._open: dict[int, Usage] = {}
        self._closed = asyncio.Event()
        self._next = 0
        self.answered_by: Counter[str] = Counter()
        elapsed = 0.0
        for charge in earlier:
            self._count(charge)
            self._next += 1
            elapsed = max(elapsed, charge.at)
        self._start = time.monotonic() - elapsed

    @property
    def usage(self) -> Usage:
        return self._measured + Usage(seconds=round(time.monotonic() - self._start, 3))

    async def reserve(self, endpoint: Endpoint, prompt: int, answer: int) -> Reservation:
        """Hold the most that an attempt can cost, given upper bounds on its tokens.

        Attempts in flight usually cost less than they hold, so this waits for them before it
        lowers the answer's limit, and lowers that before it gives up.
        """
        while True:
            tokens = RequestUsage(input_tokens=prompt, output_tokens=answer)
            cost = endpoint.cost(tokens) if self.budget.max_cost is not None else 0
            most = Usage(calls=1, input_tokens=prompt, output_tokens=answer, cost=cost)
            limit = self.budget.passed_by(sum(self._open.values(), self._counted + most))
            if limit is None:
                break
            if self._open:
                self._closed.clear()
                await self._closed.wait()
            elif answer > SMALLEST_OUTPUT:
                answer = max(SMALLEST_OUTPUT, answer * 3 // 4)
            else:
                raise BudgetSpent(f"The next call could pass {limit}.")
        reservation = Reservation(self._next, most)
        self._next += 1
        self._open[reservation.number] = most
        self._record(reservation.number, Charge(usage=most, at=self.usage.seconds))
        return reservation

    def settle(self, reservation: Reservation, usage: Usage | None, model: str | None) -> None:
        """Without `usage` the provider may have billed anything, so the whole hold stays."""
        most = self._open.pop(reservation.number)
        charge = Charge(
            usage=usage or most, settled=usage is not None, at=self.usage.seconds, answered_by=model
        )
        self._count(charge)
        self._closed.set()
        self._record(reservation.number, charge)

    def check_tool_call(self) -> None:
        limit = self.budget.max_tool_calls
        if limit is not None and self._counted.tool_calls >= limit:
            raise BudgetSpent(f"The next tool call would pass --max-tool-calls {limit}.")

    def count_tool_call(self) -> None:
        self.check_tool_call()
        charge = Charge(usage=Usage(tool_calls=1), settled=True, at=self.usage.seconds)
        self._count(charge)
        self._next += 1
        self._record(self._next - 1, charge)

    def _count(self, charge: Charge) -> None:
        # An unknown cost must not hide the known ones from a limit that a later sitting sets.
        self._counted += charge.usage.model_copy(update={"cost": charge.usage.cost or 0})
        self._measured += charge.measured
        if charge.answered_by:
            self.answered_by[charge.answered_by] += 1
