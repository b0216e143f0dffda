"""Handing a batch to Temporal, and following it."""

import asyncio
from dataclasses import dataclass
from typing import Self

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from .._support import keys
from .._support.errors import ConnectionFault, InputError, StoreFault
from ..events import Notice
from . import workflow
from .progress import ProgressReporter
from .records import BatchRecords
from .workflow import BatchWorkflow, ItemRange, Outcome

POLL_SECONDS = 1.0
CONNECT_SECONDS = 20
_PASSING = (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED)


@dataclass
class Cluster:
    client: Client
    task_queue: str

    @classmethod
    async def at(cls, address: str, task_queue: str) -> Self:
        """The namespace, TLS and key come from Temporal's own variables and profile."""
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address
        keys.remember(config.get("api_key"))
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                cluster = cls(await Client.connect(**config), task_queue)
                await cluster.has_workers()
        except (RuntimeError, ValueError, RPCError, TimeoutError) as error:
            reason = keys.redact_message(f"{address} ({str(error)[:200] or 'no answer'})")
            raise ConnectionFault(
                f"Cannot use Temporal at {reason}. Give its HOST:PORT, and check that it runs."
            ) from None
        return cluster

    async def has_workers(self) -> bool:
        request = DescribeTaskQueueRequest(
            namespace=self.client.namespace,
            task_queue=TaskQueue(name=self.task_queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        return bool((await self.client.workflow_service.describe_task_queue(request)).pollers)

    async def run_items(
        self, records: BatchRecords, count: int, width: int, progress: ProgressReporter
    ) -> None:
        """Have workers run the items, until done or the batch is stopped. Raises `RunPaused`."""
        try:
            if not await self.has_workers():
                waiting = f"Waiting for a `context-agent worker` on the queue {self.task_queue}."
                progress.emit(Notice(message=waiting))
            handle = await self.client.start_workflow(
                BatchWorkflow.run,
                ItemRange(records.id, records.start_id, 0, count, 1, width, workflow.PAGE),
                id=f"batch-{records.id}-{records.start_id:x}",
                task_queue=self.task_queue,
            )
            ending = asyncio.create_task(_outcome(handle))
            try:
                while not ending.done():
                    await asyncio.wait([ending], timeout=POLL_SECONDS)
                    progress.report_progress(records.state())
            finally:
                ending.cancel()
            outcome = ending.result()
        except RPCError as error:
            raise ConnectionFault(keys.redact_message(f"Temporal failed: {error}")) from None
        except WorkflowFailureError as error:
            raise ConnectionFault(f"The workflow was ended in Temporal: {error.cause}") from None
        if outcome == Outcome.unknown_batch:
            store = records.store.database.name
            raise InputError(f"A worker did not find the batch. Give each the store {store}.")
        if outcome == Outcome.lost_store:
            raise StoreFault("A worker could not use the store. Its log says why.")


async def _outcome(handle: WorkflowHandle[BatchWorkflow, Outcome]) -> Outcome:
    """Wait for the workflow's result, also across a restart of Temporal."""
    while True:
        try:
            return await handle.result()
        except RPCError as error:
            if error.status not in _PASSING:
                raise
            await asyncio.sleep(POLL_SECONDS)
