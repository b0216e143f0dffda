"""A worker: it takes items from Temporal, and finds all about them in the store."""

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
from ..agent import ContextAgent, RunOptions
from ..core.connection import Connection
from ..core.material import Source
from ..events import Notice, Watcher
from ..store import Store
from .cluster import Cluster
from .item import Item
from .item_runner import ItemRunner
from .model_choice import CHOICES, Member
from .progress import ProgressReporter
from .records import BatchRecords, Stopped
from .spec import BatchSpec
from .workflow import ACTIVITY, BatchWorkflow, ItemRef, Outcome, ShareWorkflow

HEARTBEAT = timedelta(seconds=2)
GRACE = timedelta(seconds=25)
"""For the items under way, when the worker is told to stop. Kubernetes waits for 30 s."""
MOST_ATTEMPTS = 8
REMEMBERED = 32
"""Batches whose terms are kept at hand."""


@dataclass
class ItemWorker:
    """What the operator gives to batches, and allows them."""

    store: Store
    watcher: Watcher
    own: Mapping[str, Any]
    """`ContextAgent`'s arguments for this machine: its `base_url`, and its default `model`."""
    connections: Mapping[str, Connection]
    allow_exec: bool
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)
    _agents: dict[str, ContextAgent] = field(default_factory=dict)
    _works: dict[tuple[str, int], ItemRunner] = field(default_factory=dict)

    async def take(self, ticket: ItemRef, attempt: int) -> Outcome:
        try:
            return await self._take(ticket, attempt)
        except Stopped:
            return Outcome.stopped
        except StoreFault as fault:
            self._say(str(fault))
            return Outcome.lost_store

    async def _take(self, ticket: ItemRef, attempt: int) -> Outcome:
        # In this order: a new sitting's handouts have the same numbers.
        handout = BatchRecords(self.store, ticket.batch, ticket.sitting).handout(ticket.number)
        if (book := BatchRecords.latest(self.store, ticket.batch)) is None:
            self._say(f"The store {self.store.database.name} has no batch {ticket.batch}.")
            return Outcome.unknown_batch
        if book.sitting != ticket.sitting or book.is_over(book.standing()) or handout is None:
            return Outcome.stopped
        if attempt > MOST_ATTEMPTS:
            error = f"{MOST_ATTEMPTS} times a worker died or failed while it had this item."
            book.settle(Item(name=handout.name, status="ERROR", error=error))
            return Outcome.done
        try:
            work = await self._work_for(book)
        except InputError as refusal:
            self._say(f"Refused batch {book.id}. {refusal}")
            book.stop("fault", f"A worker refused the batch. {refusal}")
            return Outcome.stopped
        _, standing = await work.on(handout)
        return Outcome.stopped if book.is_over(standing) else Outcome.done

    async def _work_for(self, book: BatchRecords) -> ItemRunner:
        if work := self._works.get((book.id, book.sitting)):
            return work
        terms = _terms_of(book)
        self._refuse_unallowed(terms)
        overhear = ProgressReporter(self.watcher).overhear
        choice = {name: value for name, value in terms.models.items() if value is not None}
        choice |= {"concurrency": terms.concurrency}
        key = json.dumps([choice, terms.budget.max_cost is None], sort_keys=True)
        if key not in self._agents:
            self._agents[key] = ContextAgent(
                **{**self.own, **choice}, budget=terms.budget, connections=self.connections
            )
        agent = self._agents[key]
        await self.resources.enter_async_context(
            Member(agent).ready_for(terms.program, book.id, lambda event: None)
        )
        options = RunOptions(on_event=overhear, connections=terms.program.connections)
        if (book.id, book.sitting) not in self._works:
            self._say(f"Working on batch {book.id}: {terms.program.name}.")
            self._works = dict([*self._works.items()][-REMEMBERED:])
        work = ItemRunner(agent, book, terms, options, among_workers=True)
        return self._works.setdefault((book.id, book.sitting), work)

    def _refuse_unallowed(self, terms: BatchSpec) -> None:
        program = terms.program
        code = [c.name for c in program.criteria if c.check and c.check.runs_code]
        if code and not self.allow_exec:
            raise InputError(
                f"The check {code[0]!r} would run code there. "
                "If its operator trusts the batches of this store, start it with --allow-exec."
            )
        if lacking := [key for key in program.connections if key not in self.connections]:
            raise InputError(f"It was not started with --connection {lacking[0]}.")
        if not all(isinstance(source, Source) for source in program.sources):
            raise InputError("It reads no files or URLs for a batch.")
        if terms.needs_base_url and not self.own.get("base_url"):
            raise InputError("The batch has a --base-url, so each worker needs one of its own.")

    def _say(self, message: str) -> None:
        self.watcher(Notice(message=message))


def _terms_of(book: BatchRecords) -> BatchSpec:
    try:
        terms = book.terms()
    except ValidationError:
        terms = None
    if terms is None or terms.models.keys() - set(CHOICES):
        raise InputError("It cannot read the batch. Run the same release everywhere.")
    return terms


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
        async def item(ticket: ItemRef) -> Outcome:
            taking = item_worker.take(ticket, activity.info().attempt)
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
