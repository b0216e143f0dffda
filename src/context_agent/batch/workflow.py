"""The Temporal workflows of a batch. They see ids and numbers, and never a text.

Workers replay these from their history, so a change in what they do needs `workflow.patched`.
"""

import asyncio
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum

from temporalio import workflow
from temporalio.common import RetryPolicy

ACTIVITY = "context-agent-item"
HEARTBEAT_TIMEOUT = timedelta(seconds=15)
PAGE = 1000
"""Items in one history, at about six events each. Temporal ends a workflow at 51,200."""
WIDTH = 32
"""Items under way in one share. A page ends with its last item, which idles only this many."""
MOST_SHARES = 100

_RETRIES = RetryPolicy(maximum_interval=timedelta(seconds=30))


class Outcome(StrEnum):
    done = "done"
    stopped = "stopped"
    unknown_batch = "unknown_batch"
    lost_store = "lost_store"


@dataclass(frozen=True)
class ItemRef:
    """Where a worker finds an item in the store. `sitting` is the batch's start id."""

    batch: str
    sitting: int
    number: int


@dataclass(frozen=True)
class ItemRange:
    """The items of `range(start, stop, step)`, of which `width` are under way at a time."""

    batch: str
    sitting: int
    start: int
    stop: int
    step: int
    width: int
    page: int


@workflow.defn(name="context-agent-batch")
class BatchWorkflow:
    """Splits the items into shares, each run by a child workflow."""

    @workflow.run
    async def run(self, span: ItemRange) -> Outcome:
        shares = min(-(-span.width // WIDTH), span.stop, MOST_SHARES)
        outcomes = await asyncio.gather(
            *(
                workflow.execute_child_workflow(
                    ShareWorkflow.run,
                    replace(span, start=first, step=shares, width=-(-span.width // shares)),
                    id=f"{workflow.info().workflow_id}/{first}",
                )
                for first in range(shares)
            )
        )
        return next((outcome for outcome in outcomes if outcome != Outcome.done), Outcome.done)


@workflow.defn(name="context-agent-share")
class ShareWorkflow:
    """Runs one share's items as activities, with a new history for each page."""

    @workflow.run
    async def run(self, span: ItemRange) -> Outcome:
        numbers = range(span.start, span.stop, span.step)
        page, rest = iter(numbers[: span.page]), numbers[span.page :]
        ends: list[Outcome] = []

        async def lane() -> None:
            while not ends and (number := next(page, None)) is not None:
                outcome = await workflow.execute_activity(
                    ACTIVITY,
                    ItemRef(span.batch, span.sitting, number),
                    result_type=Outcome,
                    start_to_close_timeout=timedelta(days=7),
                    heartbeat_timeout=HEARTBEAT_TIMEOUT,
                    retry_policy=_RETRIES,
                )
                if outcome != Outcome.done:
                    ends.append(outcome)

        await asyncio.gather(*(lane() for _ in range(min(span.width, span.page))))
        if rest and not ends:
            workflow.continue_as_new(replace(span, start=rest.start))
        return ends[0] if ends else Outcome.done
