"""Running a program on an input, with the options that every way of running takes."""

from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, TypedDict, TypeVar

from pydantic import BaseModel, ValidationError

from ._support import keys
from ._support.callbacks import Consent
from ._support.errors import InputError
from .bootstrap.guards import given_more
from .checks import ModelCheck
from .core.criteria import Criterion
from .core.journal import (
    INPUT,
    PROGRAM,
)
from .core.material import Source
from .core.state import ProgramResult
from .engine.carry_over import refuse_another_program, without_later_guards
from .engine.nodes import run_loop
from .engine.policy import Input
from .engine.run import Run
from .events import Watcher
from .refine.program import ContextProgram

T = TypeVar("T")
Work = Callable[[Run], Coroutine[Any, Any, T]]


class RunOptions(TypedDict, total=False):
    """What every way of running takes."""

    input_name: str
    """The input's path. Its extension tells the format, and a skill's links start from it."""
    start_from: str | None
    """An earlier result to improve on. Meaning and facts are still compared with the input."""
    run_id: str | None
    """With a store, a run that has this id is resumed: it repeats no finished call."""
    on_event: Watcher | None
    consent: Consent | None
    """Asked whether a tool call may run that could change things. Without it, the answer is no."""
    sources: Sequence[str | Source]
    """Files, URLs, FHIR queries and texts to rely on, beside the program's own."""
    connections: Sequence[str]
    """Keys to use beside the program's own. Naming one allows its tools to change things."""


def program_work(
    program: ContextProgram,
    input_text: str | None,
    options: RunOptions,
    output_type: type[BaseModel] | None = None,
) -> Work[ProgramResult]:
    """The work of running a program on an input. Bad input raises now, before there is a run."""
    given, program = checked_input(input_text, options), extended(program, options)
    return lambda run: execute(run, program, given, output_type)


def checked_input(text: str | None, options: RunOptions, prompt: str = "") -> Input:
    if unknown := set(options) - set(RunOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if text is not None and not text.strip():
        raise InputError("The input is empty.")
    keys.refuse_in(prompt, text or "")
    return Input(
        text=text or "", name=options.get("input_name", ""), start_from=options.get("start_from")
    )


def extended(program: ContextProgram, options: RunOptions) -> ContextProgram:
    return given_more(program, options.get("sources", ()), options.get("connections", ()))


async def execute(
    run: Run, program: ContextProgram, given: Input, output_type: type[BaseModel] | None = None
) -> ProgramResult:
    if run.fixed(INPUT, this := given.model_dump()) != this:
        raise InputError(f"Run {run.id} had another input. Give this one a run_id of its own.")
    program = without_later_guards(run, program)
    refuse_another_program(run, program)
    run.note(PROGRAM, program.model_dump_json(exclude_defaults=True))
    if output_type is None:
        return await run_loop(run, await program.start(run, given))
    check = ModelCheck(output_type=output_type)
    valid = Criterion(name=f"valid_{output_type.__name__}", check=check, required=True)
    program = program.with_criteria([valid]).replace(output_format="code")
    result = await run_loop(run, await program.start(run, given))
    with suppress(ValidationError):
        output = output_type.model_validate_json(result.best_output)
        return result.model_copy(update={"output": output})
    return result
