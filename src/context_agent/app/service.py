"""Taking up a stored run again."""

import os
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from .._support.errors import InputError
from ..bootstrap.feedback import with_feedback
from ..cli.dotenv import load_dotenv
from ..cli.options import ModelFlags
from ..core.journal import PROGRAM
from ..files.text import TextFile, read_text
from ..refine.program import ContextProgram
from ..store import PART, Store
from .jobs.audit import AuditJob
from .jobs.batch import BatchJob
from .jobs.playbook import PlaybookJob
from .jobs.refine import RefineJob
from .jobs.skill import SkillJob
from .output import Output
from .session import COMMAND, Session, StoredJob
from .settings import Settings

AnyJob = Annotated[
    RefineJob | AuditJob | BatchJob | PlaybookJob | SkillJob, Field(discriminator="kind")
]


def resume(store: Store, prefix: str, models: ModelFlags, flags: Output) -> int:
    run_id, command = _stored(store, prefix)
    job, flags = command.job, flags.absolute()
    earlier = job.output
    if flags.output or flags.in_place:
        earlier = replace(earlier, output=None, in_place=False)
    if flags.json or flags.diff:
        earlier = replace(earlier, json=False, diff=False)
    flags = replace(earlier, **{name: value for name, value in asdict(flags).items() if value})
    changes: dict[str, object] = {"output": flags}
    # The program as it was run, whatever bootstrap would say today.
    if isinstance(job, RefineJob) and (program := _program(store, run_id)):
        changes |= {"program": program, "criteria": (), "save_program": None}
    settings = _return_to(command, models)
    return job.model_copy(update=changes).perform(Session(settings, store, flags, run_id))


def revise(
    store: Store,
    prefix: str,
    feedback: str,
    cycles: int | None,
    models: ModelFlags,
    flags: Output,
) -> int:
    run_id, command = _stored(store, prefix)
    earlier = command.job
    if isinstance(earlier, SkillJob) and not earlier.is_folder:
        [earlier] = earlier.jobs.values()
    if not isinstance(earlier, RefineJob):
        raise InputError(f"Run {run_id} did not write one text, so there is none to revise.")
    best, program = store.result(run_id).best_output, _program(store, run_id)
    if not best or program is None:
        raise InputError(f"Run {run_id} has no text to revise yet. Try `runs resume {run_id}`.")
    job = RefineJob(
        program=with_feedback(program, feedback),
        file=earlier.file or TextFile(text=best),
        start_from=best,
        connections=earlier.connections,
        max_cycles=cycles,
        output=flags.absolute(),
    )
    if job.output.in_place and job.file and job.file.path:
        # The first run may have written its best text there, and that is no one else's change.
        now = read_text(job.file.path)
        job = job.model_copy(update={"replaces": now if now.text == best else None})
    settings = _return_to(command, models)
    return job.perform(Session(settings, store, flags))


def _stored(store: Store, prefix: str) -> tuple[str, StoredJob[AnyJob]]:
    run_id = store.find(prefix).partition(PART)[0]
    if (entry := store.entries(run_id, COMMAND).get(COMMAND)) is None:
        raise InputError(
            f"Run {run_id} was started from Python, and only that program has its model. "
            f"Make the same call again with run_id={run_id!r}."
        )
    return run_id, StoredJob[AnyJob].model_validate_json(entry)


def _program(store: Store, run_id: str) -> ContextProgram | None:
    entry = store.entries(run_id, PROGRAM).get(PROGRAM)
    return ContextProgram.model_validate_json(entry) if entry else None


def _return_to(command: StoredJob[AnyJob], models: ModelFlags) -> Settings:
    """Go to the folder where the run began, and take up its settings under the new flags."""
    with suppress(OSError):  # If the folder is gone, only a check that needs it will mind.
        if command.folder != Path.cwd():
            os.chdir(command.folder)
            load_dotenv()
    return Settings.kept(command.settings, **asdict(models))
