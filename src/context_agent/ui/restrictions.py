"""What a page user's run may not do: run code, read the server's files or fetch an address."""

from .._support.errors import InputError
from ..app.jobs.refine import RefineJob
from ..checks import SkillCheck
from ..refine.program import ContextProgram
from .jobs import PageJob, program_of

_ELSEWHERE = "The page does not allow that. Use the command line."


def refuse_server_access(program: ContextProgram) -> None:
    """Raises `InputError` if the program would run code, read a file or fetch an address."""
    for criterion in program.criteria:
        if criterion.check and criterion.check.runs_code:
            raise InputError(
                f"The criterion {criterion.name!r} runs a command or Python. {_ELSEWHERE}"
            )
    if any(isinstance(source, str) for source in program.sources):
        raise InputError(f"The program names a file or an address as a source. {_ELSEWHERE}")


def restricted(job: PageJob) -> PageJob:
    """A new job in the form that is safe to store and run. Raises `InputError`."""
    refuse_server_access(program := program_of(job))
    # Such a check looks for linked files beside the input, which would be among the server's own.
    checks_skill = any(isinstance(criterion.check, SkillCheck) for criterion in program.criteria)
    if checks_skill and isinstance(job, RefineJob) and job.file:
        return job.model_copy(update={"file": job.file.model_copy(update={"path": None})})
    return job
