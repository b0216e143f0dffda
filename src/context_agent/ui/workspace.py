"""One user's runs: those in their store, and those under way. A run outlives its browser tab."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._support.errors import ContextAgentError, InputError
from .._support.problems import Problem
from ..agent import ContextAgent, RunOptions
from ..app.settings import Settings
from ..bootstrap.feedback import with_feedback
from ..core.connection import Connection
from ..core.journal import CHARGES, Charge, new_run_id
from ..core.material import Source
from ..core.program import InputRole
from ..core.state import ProgramResult, Usage
from ..engine.policy import Input
from ..store import Store
from .live_run import LiveRun
from .orders import Order, has_begun, read_order, write_order
from .restrictions import refuse_server_access, restricted
from .wording import UNEXPECTED, worded

MOST_AT_ONCE = 3


class OfferedModel(NamedTuple):
    settings: Settings
    agent: ContextAgent


@dataclass(frozen=True, kw_only=True)
class Wish:
    """A request that has no criteria yet."""

    request: str
    model: str
    given: Input
    role: InputRole | None = None
    eval_only: bool = False
    sources: Sequence[Source] = ()
    connections: Sequence[str] = ()


class Workspace:
    """Starts, stops and finds a user's runs. Raises `InputError` for what the user can correct."""

    def __init__(
        self,
        store: Store,
        offers: Mapping[str, OfferedModel],
        connections: Mapping[str, Connection],
    ) -> None:
        self.store, self.connections, self._offers = store, connections, offers
        self.live_runs: dict[str, LiveRun] = {}
        """The progress of each run that is under way, by its id."""
        self.problems: dict[str, Problem] = {}
        """Why a run ended without a result, by its id."""
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def propose(self, wish: Wish) -> str:
        """Begin to work out the criteria, and go no further. Returns the run's id."""
        agent, run_id = self._agent(wish.model), new_run_id()

        async def work(live: LiveRun) -> None:
            program = await agent.bootstrap(
                wish.request,
                wish.given.text or None,
                input_role=wish.role,
                eval_only=wish.eval_only,
                input_name=wish.given.name,
                sources=wish.sources,
                connections=wish.connections,
                run_id=run_id,
                on_event=live,
            )
            program = program.for_evaluation() if wish.eval_only else program
            self._write(run_id, Order(program, wish.model, wish.given))

        self._launch(run_id, "Working out the criteria", work)
        return run_id

    def prepare(self, order: Order) -> str:
        """Store a new run, for the user to look over before it starts. Returns its id."""
        self._write(run_id := new_run_id(), order)
        return run_id

    def update(self, run_id: str, order: Order) -> None:
        if run_id in self.live_runs or has_begun(self.store, run_id):
            raise InputError("This run has begun, so its criteria are settled. Revise it instead.")
        self._write(run_id, order)

    def revise(self, run_id: str, feedback: str) -> str:
        """Prepare a new run from this one's best text. Returns its id."""
        order, best = self.order(run_id), self.result(run_id).best_output
        if not feedback.strip():
            raise InputError("Say what should be different.")
        if not best or order.program.kind != "refine":
            raise InputError("This run has no text to revise.")
        given = order.given.model_copy(
            update={"text": order.given.text or best, "start_from": best}
        )
        program = with_feedback(order.program, feedback.strip())
        return self.prepare(replace(order, program=program, given=given))

    async def estimate(self, order: Order) -> Usage:
        agent = self._agent(order.model)
        return await agent.estimate(order.program, order.given.text or None, **_options(order))

    async def start(self, run_id: str) -> None:
        """Start a run, or resume one: it repeats no finished call."""
        order = self.order(run_id)
        await self.estimate(order)  # Fail now, while the user can still edit the run.

        async def work(live: LiveRun) -> None:
            options = RunOptions(**_options(order), run_id=run_id, on_event=live)
            agent = self._agent(order.model)
            await agent.run_program(order.program, order.given.text or None, **options)

        self._launch(run_id, "Starting", work)

    async def stop(self, run_id: str) -> None:
        if task := self._tasks.get(run_id):
            task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        await asyncio.gather(*map(self.stop, list(self._tasks)))

    def order(self, run_id: str) -> Order:
        """What the run is to do, if the page may do it."""
        order = read_order(self.store, run_id)
        refuse_server_access(order.program)
        self._offer(order.model)
        return order

    def result(self, run_id: str) -> ProgramResult:
        if live := self.live_runs.get(run_id):
            charges = map(Charge.model_validate_json, self.store.entries(run_id, CHARGES).values())
            return live.so_far(sum((charge.measured for charge in charges), Usage()))
        return worded(self.store.result(self._known(run_id)))

    def delete(self, run_id: str) -> None:
        self.store.delete(self._known(run_id))

    def _known(self, run_id: str) -> str:
        try:
            return self.store.find(run_id)
        except InputError:  # Its message names the store's path.
            raise InputError("There is no such run. It may have been deleted.") from None

    def _offer(self, model: str) -> OfferedModel:
        if model not in self._offers:
            raise InputError(f"This run needs the model {model}, which the page does not offer.")
        return self._offers[model]

    def _agent(self, model: str) -> ContextAgent:
        return self._offer(model).agent.with_store(self.store)

    def _write(self, run_id: str, order: Order) -> None:
        write_order(self.store, run_id, restricted(order), self._offer(order.model).settings)

    def _launch(
        self, run_id: str, activity: str, work: Callable[[LiveRun], Awaitable[None]]
    ) -> None:
        if run_id in self._tasks:
            return
        if len(self._tasks) >= MOST_AT_ONCE:
            raise InputError(f"You have {MOST_AT_ONCE} runs under way. Wait for one, or stop it.")

        async def record_errors() -> None:
            try:
                await work(self.live_runs[run_id])
            except ContextAgentError as error:
                self.problems[run_id] = error.problem
            except Exception:
                logging.getLogger(__package__).exception("Run %s failed", run_id)
                self.problems[run_id] = UNEXPECTED

        def ended(_: object) -> None:
            del self.live_runs[run_id], self._tasks[run_id]

        self.problems.pop(run_id, None)
        self.live_runs[run_id] = LiveRun(run_id, activity)
        self._tasks[run_id] = asyncio.create_task(record_errors())
        self._tasks[run_id].add_done_callback(ended)


def _options(order: Order) -> RunOptions:
    given = order.given
    return RunOptions(input_name=given.name, start_from=given.start_from, connections=order.trusted)
