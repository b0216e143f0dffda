"""A worker: it takes item numbers from Temporal, and reads the items from the store."""

import asyncio
import json
import os
import traceback
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from anyio.from_thread import start_blocking_portal
from pydantic import ValidationError
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from .._support.errors import InputError, StoreFault
from .._support.problems import Naming, Problem
from ..agent import ContextAgent
from ..core.connection import Connection
from ..core.material import Source
from ..events import Notice, Watcher
from ..program_work import RunOptions
from ..store import Store
from .cluster import Cluster
from .item import Item
from .item_runner import ItemRunner, models_open
from .model_choice import CHOICES
from .progress import ProgressReporter
from .records import BatchRecords, Stopped
from .spec import BatchSpec
from .workflow import ACTIVITY, BatchWorkflow, ItemRef, Outcome, ShareWorkflow

HEARTBEAT = timedelta(seconds=2)
GRACE = timedelta(seconds=25)
"""For the items under way, when the worker is told to stop. Kubernetes waits for 30 s."""
MOST_ATTEMPTS = 8
REMEMBERED = 32
"""How many batches' runners are cached."""


@dataclass
class ItemWorker:
    """Runs items with the store, connections and permissions that the operator gave it."""

    store: Store
    watcher: Watcher
    own: Mapping[str, Any]
    """`ContextAgent`'s arguments for this machine: its `base_url`, and its default `model`."""
    connections: Mapping[str, Connection]
    allow_exec: bool
    naming: Naming
    """How the operator sets things. Only they can mend a refusal, whoever reads it."""
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)
    _agents: dict[str, ContextAgent] = field(default_factory=dict)
    _item_runners: dict[tuple[str, int], ItemRunner] = field(default_factory=dict)

    async def take(self, ref: ItemRef, attempt: int) -> Outcome:
        try:
            return await self._take(ref, attempt)
        except Stopped:
            return Outcome.stopped
        except StoreFault as fault:
            self.watcher(Notice.of(fault.problem))
            return Outcome.lost_store

    async def _take(self, ref: ItemRef, attempt: int) -> Outcome:
        # In this order: a new start's inputs have the same numbers.
        item_input = BatchRecords(self.store, ref.batch, ref.sitting).item_input(ref.number)
        if (records := BatchRecords.latest(self.store, ref.batch)) is None:
            self._say(f"The store {self.store.database.name} has no batch {ref.batch}.")
            return Outcome.unknown_batch
        if (
            records.start_id != ref.sitting
            or records.is_over(records.state())
            or item_input is None
        ):
            return Outcome.stopped
        if attempt > MOST_ATTEMPTS:
            error = f"{MOST_ATTEMPTS} times a worker died or failed while it had this item."
            records.settle(Item(name=item_input.name).with_problem(Problem(error)))
            return Outcome.done
        try:
            item_runner = await self._item_runner_for(records)
        except InputError as unusable:
            refusal = unusable.problem.worded(self.naming)
            self._say(f"Refused batch {records.id}. {refusal}")
            records.stop("fault", Problem(f"A worker refused the batch. {refusal}"))
            return Outcome.stopped
        _, state = await item_runner.run(item_input)
        return Outcome.stopped if records.is_over(state) else Outcome.done

    async def _item_runner_for(self, records: BatchRecords) -> ItemRunner:
        if item_runner := self._item_runners.get((records.id, records.start_id)):
            return item_runner
        spec = _spec_of(records)
        self._refuse_unallowed(spec)
        forward = ProgressReporter(self.watcher).forward
        choice = {name: value for name, value in spec.models.items() if value is not None}
        choice |= {"concurrency": spec.concurrency}
        key = json.dumps([choice, spec.budget.max_cost is None], sort_keys=True)
        if key not in self._agents:
            self._agents[key] = ContextAgent(
                **{**self.own, **choice}, budget=spec.budget, connections=self.connections
            )
        agent = self._agents[key]
        await self.resources.enter_async_context(
            models_open(agent, spec.program, records.id, {"on_event": lambda event: None})
        )
        options = RunOptions(on_event=forward, connections=spec.program.connections)
        if (records.id, records.start_id) not in self._item_runners:
            self._say(f"Working on batch {records.id}: {spec.program.name}.")
            self._item_runners = dict([*self._item_runners.items()][-REMEMBERED:])
        item_runner = ItemRunner(agent, records, spec, options, among_workers=True)
        return self._item_runners.setdefault((records.id, records.start_id), item_runner)

    def _refuse_unallowed(self, spec: BatchSpec) -> None:
        program = spec.program
        code = [c.name for c in program.criteria if c.check and c.check.runs_code]
        if code and not self.allow_exec:
            raise InputError(
                f"The check {code[0]!r} would run code there.",
                "If its operator trusts the batches of this store, start it with {allow_exec}.",
            )
        if lacking := [key for key in program.connections if key not in self.connections]:
            raise InputError(
                f"It may not use the connection {lacking[0]!r}.",
                f"Start it with {{connections={lacking[0]}}}.",
            )
        if not all(isinstance(source, Source) for source in program.sources):
            raise InputError("It reads no files or URLs for a batch.")
        if spec.needs_base_url and not self.own.get("base_url"):
            raise InputError(
                "The batch names its model's server, and that address is not sent to workers.",
                "Give each worker its own {base_url}.",
            )

    def _say(self, message: str) -> None:
        self.watcher(Notice(message=message))


def _spec_of(records: BatchRecords) -> BatchSpec:
    try:
        spec = records.spec()
    except ValidationError:
        spec = None
    if spec is None or spec.models.keys() - set(CHOICES):
        raise InputError("It cannot read the batch. Run the same release everywhere.")
    return spec


async def serve(
    cluster: Cluster,
    item_worker: ItemWorker,
    slots: int,
    ready: Callable[[], None],
    end: asyncio.Event,
) -> None:
    """Take up to `slots` items at a time, until `end` is set."""
    # Items have a loop of their own: it stands still while the store is away, and heartbeats go on.
    with start_blocking_portal() as portal:
        loop = portal.call(asyncio.get_running_loop)

        @activity.defn(name=ACTIVITY)
        async def item(ref: ItemRef) -> Outcome:
            taking = item_worker.take(ref, activity.info().attempt)
            taken = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(taking, loop))
            try:
                while not taken.done():
                    activity.heartbeat()
                    await asyncio.wait([taken], timeout=HEARTBEAT.total_seconds())
                return taken.result()
            except Exception as error:
                if os.environ.get("CONTEXT_AGENT_DEBUG"):
                    traceback.print_exception(error)
                item_worker.watcher(Notice(message=f"Unexpected {error!r:.300}."))
                # Its message would go into the history, and may quote a text.
                raise ApplicationError(type(error).__name__) from None
            finally:
                taken.cancel()

        async with Worker(
            cluster.client,
            task_queue=cluster.task_queue,
            workflows=[BatchWorkflow, ShareWorkflow],
            activities=[item],
            max_concurrent_activities=slots,
            max_heartbeat_throttle_interval=HEARTBEAT,
            graceful_shutdown_timeout=GRACE,
        ):
            ready()
            await end.wait()
        portal.call(item_worker.resources.aclose)
