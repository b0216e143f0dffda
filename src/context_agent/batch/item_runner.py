"""Running one item and recording its result, in this process or on a worker."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property

from .._support.errors import BudgetSpent, ContextAgentError, Diverged, InputError, StoreFault
from ..agent import ContextAgent, RunOptions
from ..core.journal import CAREFUL, CHARGES, INPUT, PROGRAM
from ..core.state import ProgramResult
from ..engine.policy import Input
from ..engine.run import Run
from ..models.budget import Budget
from ..models.caller import Refused
from ..reports.content import PAUSES
from ..store.runs import ITEM, StillRunning, StoredJournal
from .item import Item
from .ledger import BatchLedger, out_of_time, write_off
from .model_choice import Member
from .records import BatchRecords, BatchState, ItemInput, Stopped
from .spec import BatchSpec

OUTAGE = 3
"""This many items in a row that end in a fault, with no answer in between, stop the batch."""
REFUSALS = 25
"""So do this many refused items, if the batch has never had an answer."""
BUSY_SECONDS = 0.25

StateChange = Callable[[BatchState], None]


@dataclass
class ItemRunner:
    agent: ContextAgent
    records: BatchRecords
    spec: BatchSpec
    options: RunOptions = field(default_factory=RunOptions)
    among_workers: bool = False
    _open: set[str] = field(default_factory=set)

    def run_id_of(self, given: Input) -> str:
        return f"{self.records.id}{ITEM}{self.spec.digest_of(given)}"

    async def run(self, item_input: ItemInput) -> tuple[Item, BatchState]:
        """Raises `StoreFault`, and `Stopped` if the batch was deleted."""
        name, given = item_input.name, item_input.given
        run_id = self.run_id_of(given)
        try:
            async with asyncio.timeout(self._time_left):
                item, change = await self._run_to_the_end(name, given, run_id)
        except InputError as error:
            item, change = Item(name=name, status="ERROR", error=str(error)), None
        except Stopped:
            return Item(name=name), self.records.state()
        except BudgetSpent as spent:
            return Item(name=name), self.records.stop("budget", str(spent))
        except TimeoutError:
            return Item(name=name), self.records.stop("budget", str(out_of_time(self.spec.budget)))
        item = item.model_copy(update={"left_out": item_input.left_out})
        return item, self.records.settle(item, change)

    async def _run_to_the_end(
        self, name: str, given: Input, run_id: str
    ) -> tuple[Item, StateChange | None]:
        while True:
            async with self._locked_journal(run_id) as journal:
                item, run = await self._run(name, given, journal)
                if _is_a_dead_end(item, run):
                    journal.clear()
                    item, run = await self._run(name, given, journal)
                if not journal.is_taken:
                    return _outcome(item, run)

    async def _run(self, name: str, given: Input, journal: StoredJournal) -> tuple[Item, Run]:
        member = Member(self.agent, self.ledger_for(journal))
        options = self.options | RunOptions(run_id=journal.run_id, input_name=given.name)
        try:
            program = self.spec.program
            result: ProgramResult = await member.run_program(program, given.text, **options)
        except ContextAgentError:
            raise
        except Exception as error:
            if os.environ.get("CONTEXT_AGENT_DEBUG"):
                raise
            raise InputError(f"Unexpected {error!r:.300}.") from error
        if member.last.pause and result.stop_reason != "passed":
            return Item(name=name, usage=result.usage, run_id=result.run_id), member.last
        return Item.of(name, result), member.last

    def ledger_for(self, journal: StoredJournal) -> BatchLedger:
        concurrency = self.spec.concurrency if self.among_workers else None
        return BatchLedger(self.records, self._untimed, journal, concurrency)

    @cached_property
    def _untimed(self) -> Budget:
        """The budget without its time limit, since a run would count only its own seconds."""
        return self.spec.budget.model_copy(update={"max_time": None})

    @cached_property
    def _deadline(self) -> float | None:
        limit = self.spec.budget.max_time
        return None if limit is None else self.records.state().began + limit

    @property
    def _time_left(self) -> float | None:
        if self._deadline is None:
            return None
        if (left := self._deadline - time.time()) <= 0:
            raise out_of_time(self.spec.budget)
        return left

    @asynccontextmanager
    async def _locked_journal(self, run_id: str) -> AsyncIterator[StoredJournal]:
        """Waits while an item with the same text, or a worker that timed out, has this run."""
        store = self.records.store
        with ExitStack() as stack:
            while True:
                try:
                    if run_id in self._open:
                        raise StillRunning
                    # The batch's own lock covers one machine, and a lock there is a file for ever.
                    if store.database.file and not self.among_workers:
                        journal = StoredJournal(store, run_id)
                    else:
                        journal = stack.enter_context(store.alone(run_id))
                    break
                except StillRunning:
                    await asyncio.sleep(BUSY_SECONDS)
            self._open.add(run_id)
            stack.callback(self._open.remove, run_id)
            if self.among_workers:
                write_off(self.records, run_id)
            # The ledger has each charge at once, and the rest can be had again for nothing.
            journal.may_wait = (INPUT, PROGRAM, CAREFUL, CHARGES)
            yield journal


def _is_a_dead_end(item: Item, run: Run) -> bool:
    """Whether its journal can only ever give the same error again."""
    earlier = run.earlier_result
    had_ended = earlier is not None and earlier.stop_reason not in PAUSES
    return isinstance(run.pause, Diverged) or (item.status == "ERROR" and had_ended)


def _outcome(item: Item, run: Run) -> tuple[Item, StateChange | None]:
    """The item, and how its failure counts towards stopping. Raises what stops the batch."""
    if run.store_fault:
        raise run.store_fault
    if item.status != "UNFINISHED" or (pause := run.pause) is None:
        return item, None
    if isinstance(pause, BudgetSpent | Stopped | StoreFault):
        raise pause
    is_refused = isinstance(pause, Refused)

    def count(state: BatchState) -> None:
        if is_refused and state.was_answered:
            return
        state.faults += 1
        if state.faults >= (REFUSALS if is_refused else OUTAGE):
            state.stop("fault", str(pause))

    status = "ERROR" if is_refused else "UNFINISHED"
    return item.model_copy(update={"status": status, "error": str(pause)}), count
