"""Running a run's jobs at once."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Executor, Future
from typing import Any, TypeVar

from .errors import RunPaused

T = TypeVar("T")


async def side_by_side(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Every job's result, in the order given.

    A pause is raised once the others have finished, since their calls are paid for. Any other
    exception cancels them.
    """
    pauses: list[RunPaused] = []

    async def held(job: Coroutine[Any, Any, T]) -> list[T]:
        try:
            return [await job]
        except RunPaused as pause:
            pauses.append(pause)
            return []

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(held(job)) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    if pauses:
        raise pauses[0]
    return [result for task in tasks for result in task.result()]


class DaemonThreads(Executor):
    """For work that may hang. A pool's threads would hold up Ctrl-C and the exit until it ended."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future = Future[T]()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future
