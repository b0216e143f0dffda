"""`context-agent improve-skill`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .._support.errors import InputError
from .options import LoopFlags, OutputFlags, RowModelFlags, StoreFlags, flag, with_groups


@with_groups
def improve_skill(
    loop: LoopFlags,
    output: OutputFlags,
    models: RowModelFlags,
    storing: StoreFlags,
    target: Annotated[Path, flag("A SKILL.md, its folder, or a folder of skills.", "Task")],
    prompt: Annotated[str | None, typer.Argument(help="What you want changed, in quotes.")] = None,
    tasks: Annotated[
        Path | None, flag("A table of questions and answers, to compare the skills on.", "Task")
    ] = None,
    reasoning: Annotated[bool, flag("Let the model reason on those tasks.", "Task")] = True,
) -> None:
    """Make an agent skill better, and lose nothing of it."""
    from ..app.jobs.refine import RefineJob
    from ..app.jobs.skill import SkillJob
    from ..app.settings import Settings
    from .terminal import start

    if models.target_model and not tasks:
        raise InputError("There are no rows to answer.", "{target_model} needs {tasks}.")
    each = RefineJob(program=loop.load(), **loop.for_job())
    settings = Settings.of(**asdict(models))
    start(SkillJob.of(target, prompt, tasks, reasoning, each, output, settings), models, storing)
