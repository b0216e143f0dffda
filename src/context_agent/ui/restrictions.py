"""What a page user's run may not do: run code, read the server's files or fetch an address."""

from dataclasses import replace

from .._support.errors import InputError
from ..checks import SkillCheck
from ..refine.program import ContextProgram
from .orders import Order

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


def restricted(order: Order) -> Order:
    """A new order as it may be stored. Raises `InputError`."""
    refuse_server_access(order.program)
    # Such a check looks for linked files beside the input, which would be among the server's own.
    if any(isinstance(criterion.check, SkillCheck) for criterion in order.program.criteria):
        return replace(order, given=order.given.model_copy(update={"name": ""}))
    return order
