"""The life of a run in one process: its clock, its cancellation, and its last event."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from .._support.errors import Interrupted, RunPaused
from ..core.failures import failed_from
from ..core.state import LoopState, ProgramResult
from ..events import Finished, Notice
from ..models.budget import out_of
from .run import Run

T = TypeVar("T")

CARRYING_OVER = (
    "This run began under another release, whose prompts differ. It goes on from the work that "
    "it had finished, with its criteria and its spending."
)
CARRIED_OVER = "It was carried over from another release, whose judge gave the earlier verdicts."


async def supervise(run: Run, work: Coroutine[Any, Any, T]) -> T | ProgramResult:
    """Do the work. If it ends the run or is stopped, the best so far is kept and told."""
    async with run.resources:
        if run.replay.is_newly_carried:
            run.emit(Notice(message=CARRYING_OVER))
        if (limit := run.meter.budget.max_time) is not None:
            timeout = out_of("max_time", limit)
            if (left := limit - run.meter.usage.seconds) <= 0:
                run.halt(timeout)
            timer = asyncio.get_running_loop().call_later(left, run.halt, timeout)
            run.resources.callback(timer.cancel)
        working = asyncio.create_task(_to_the_end(run, work))
        try:
            return await asyncio.shield(working)
        except asyncio.CancelledError:
            # Winding down takes no time, and lets what is already paid for compete.
            run.halt(Interrupted("The run was interrupted."))
            await working
            raise


async def _to_the_end(run: Run, work: Coroutine[Any, Any, T]) -> T | ProgramResult:
    try:
        outcome = await work
    except RunPaused as pause:  # Before the loop began.
        run.halt(pause)
        return _ended(run, run.result(None, LoopState(stop_reason=pause.stop_reason)))
    return _ended(run, outcome) if isinstance(outcome, ProgramResult) else outcome


def _ended(run: Run, result: ProgramResult) -> ProgramResult:
    if result.error and (earlier := run.earlier_result) and _came_further(earlier, result):
        now = {name: getattr(result, name) for name in ("stop_reason", "error", "problem", "usage")}
        result = earlier.model_copy(update=now)
    if run.carried and CARRIED_OVER not in result.notes:
        result = result.model_copy(update={"notes": (CARRIED_OVER, *result.notes)})
    run.keep(result)
    if (cycle := failed_from(result)) is not None:
        run.discard_failures(cycle)
    if run.store_fault:
        result = result.with_problem(run.store_fault.problem)
    if result.error and not run.watcher:
        logging.getLogger(__package__).warning("Run %s: %s", run.id, result.error)
    run.emit(Finished(result=result))
    return result


def _came_further(earlier: ProgramResult, replay: ProgramResult) -> bool:
    """A replay that is stopped early must not hide what the run reached before it was resumed."""
    if earlier.history:
        return len(earlier.history) > len(replay.history)
    return earlier.best_score > replay.best_score  # It was killed, and kept only its best.
