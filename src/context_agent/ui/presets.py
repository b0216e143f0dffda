"""The kinds of work that the first tab offers, and how each becomes a run."""

from collections.abc import Sequence
from enum import StrEnum

from .._support.errors import InputError
from .._support.prompt_parts import paragraphs
from ..app.jobs.refine import RefineJob
from ..core.material import Source
from ..files.skill import repaired
from ..skills.program import skill_program
from .jobs import with_program
from .workspace import Workspace


class Preset(StrEnum):
    write = "Write or improve"
    check = "Only check"
    skill = "Improve a skill"


def create_run(
    workspace: Workspace, preset: Preset, job: RefineJob, model: str, sources: Sequence[Source] = ()
) -> str:
    """Create a run that waits for the user's review, and return its id. Raises `InputError`."""
    request, text = job.prompt or "", job.file.text if job.file else ""
    if preset != Preset.write and not text:
        raise InputError("There is no text to work on. Paste it, or upload a file.")
    if saved := job.program:
        program = saved.replace(
            request=paragraphs(saved.request, request.strip()),
            input_role=job.input_role or saved.input_role,
        )
    elif preset == Preset.skill:
        program = skill_program(text, request)
        # The skill's other files are not here to be found.
        program = program.replace(criteria=[c for c in program.criteria if c.name != "links_exist"])
        if (strict := repaired(text, "skill")) != text:
            job = job.model_copy(update={"start_from": strict})
    elif request.strip():
        job = job.model_copy(update={"eval_only": preset == Preset.check})
        return workspace.propose(job, model, sources)
    else:
        raise InputError("The request is empty. Say what you want written, improved or checked.")
    program = program.with_more(sources, job.connections)
    program = program.for_evaluation() if preset == Preset.check else program
    return workspace.prepare(with_program(job, program), model)
