"""What the page shows of a run at each stage, and of the list of runs."""

from contextlib import suppress

from .._support.errors import InputError
from ..reports import html
from ..reports.account import PAUSES, Account
from ..reports.quotations import stretches
from ..store import PART
from .learning_curve import learning_curve
from .orders import Order, has_begun
from .rendering import filled
from .review_form import MOST_CYCLES, edition, settings_of
from .workspace import Desk

RUNS_SHOWN = 25


async def run_view(desk: Desk, run_id: str) -> str:
    watch, problem = desk.watches.get(run_id), desk.problems.get(run_id)
    order, obstacle = None, ""
    if not watch:
        try:
            order = desk.order(run_id)
        except InputError as error:
            obstacle = str(error)
    if order and not has_begun(desk.store, run_id):
        return await _review(desk, run_id, order)
    if problem and not order:
        return filled("refused.html.jinja", problem=problem)
    result = desk.result(run_id)
    return filled(
        "run.html.jinja",
        result=result,
        account=Account(result),
        stretches=stretches(result.best_output, result.verdicts),
        compared=html.compared,
        curve=learning_curve(() if result.criteria else result.history),
        watch=watch,
        order=order,
        obstacle=obstacle,
        problem=problem,
    )


async def _review(desk: Desk, run_id: str, order: Order) -> str:
    estimate, problem = None, desk.problems.get(run_id)
    try:
        estimate = await desk.estimate(order)
    except InputError as error:
        problem = str(error)
    return filled(
        "review.html.jinja",
        run_id=run_id,
        order=order,
        program=order.program,
        connections=desk.connections,
        edition=edition(order),
        settings_of=settings_of,
        most_cycles=MOST_CYCLES,
        spent=desk.result(run_id).usage,
        estimate=estimate,
        problem=problem,
    )


def list_view(desk: Desk, opened: str = "", start: int = 0) -> str:
    runs = [run for run in desk.store.runs() if PART not in run.run_id]
    if opened:
        with suppress(ValueError):
            start = [run.run_id for run in runs].index(opened) // RUNS_SHOWN * RUNS_SHOWN
    shown = runs[start : start + RUNS_SHOWN]
    unfinished = (run.run_id for run in shown if run.stop_reason == "unfinished" and run.name)
    return filled(
        "runs.html.jinja",
        runs=shown,
        opened=opened,
        running=desk.watches,
        pauses=PAUSES,
        waiting={run_id for run_id in unfinished if not has_begun(desk.store, run_id)},
        newer=max(start - RUNS_SHOWN, 0) if start else None,
        older=start + RUNS_SHOWN if start + RUNS_SHOWN < len(runs) else None,
    )
