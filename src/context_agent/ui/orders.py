"""What a run is to do. It is stored as the command's own job, so that either can resume it."""

from dataclasses import dataclass, field
from pathlib import Path

from .._support import keys
from .._support.errors import InputError
from ..app.jobs.playbook import PlaybookJob
from ..app.jobs.refine import RefineJob
from ..app.output import Output
from ..app.service import AnyJob
from ..app.session import COMMAND, StoredJob
from ..app.settings import Settings
from ..core.journal import PROGRAM
from ..core.state import ProgramResult
from ..engine.policy import Input
from ..files.text import TextFile
from ..playbook.program import PlaybookProgram
from ..refine.program import ContextProgram
from ..store import Store


@dataclass(frozen=True)
class Order:
    program: ContextProgram
    model: str
    given: Input = field(default_factory=Input)
    trusted: tuple[str, ...] = ()
    """The connections whose tools may change things."""


def write_order(store: Store, run_id: str, order: Order, settings: Settings) -> None:
    job = _job(order)
    keys.refuse_in(job.model_dump_json())
    with store.open(run_id) as journal:
        command = StoredJob[AnyJob](job=job, settings=settings.to_keep())
        journal.write(COMMAND, command.model_dump_json())
        # So that the list of runs has its name before it has begun.
        journal.keep(
            ProgramResult(run_id=run_id, name=order.program.name, stop_reason="unfinished")
        )


def read_order(store: Store, run_id: str) -> Order:
    """Raises `InputError` for a run that the page cannot take up."""
    if (entry := store.entries(run_id, COMMAND).get(COMMAND)) is None:
        raise InputError("This run has no request on record, so it cannot be taken up again.")
    command = StoredJob[AnyJob].model_validate_json(entry)
    job, model = command.job, command.settings.get("model", "")
    if isinstance(job, PlaybookJob):
        return Order(job.program, model)
    as_run = store.entries(run_id, PROGRAM).get(PROGRAM)
    if not isinstance(job, RefineJob) or not (as_run or job.program):
        raise InputError("This run began on the command line, and can be taken up only there.")
    program = ContextProgram.model_validate_json(as_run) if as_run else job.program
    assert program
    file = job.file or TextFile(text="")
    given = Input(text=file.text, name=str(file.path or ""), start_from=job.start_from)
    return Order(program, model, given, tuple(job.connections))


def has_begun(store: Store, run_id: str) -> bool:
    """Until then its criteria can be changed."""
    return PROGRAM in store.entries(run_id, PROGRAM)


def _job(order: Order) -> RefineJob | PlaybookJob:
    program, given = order.program, order.given
    if isinstance(program, PlaybookProgram):
        return PlaybookJob.of(program, Output())
    file = TextFile(text=given.text, path=Path(given.name) if given.name else None)
    return RefineJob(
        program=program,
        file=file if given.text else None,
        start_from=given.start_from,
        connections=order.trusted,
        eval_only=not program.max_cycles,
    )
