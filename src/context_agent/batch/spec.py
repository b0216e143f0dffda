"""What a user asks of a batch, and the terms that its items then run on."""

import hashlib
import inspect
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

from .._support.frozen import Frozen
from .._support.processes import split
from ..checks import Command
from ..checks.python import PythonCheck
from ..core.criteria import Criterion
from ..core.material import Source
from ..core.program import InputRole, Mode
from ..engine.policy import Input
from ..models.budget import Budget
from ..refine.program import ContextProgram

TASK_QUEUE = "context-agent"


class Order(Frozen):
    """The command stores it, so that resuming needs no flags."""

    inputs: Sequence[str]
    column: str | None = None
    id_column: str | None = None
    program: ContextProgram | None = None
    prompt: str | None = None
    criteria: Sequence[Criterion] = ()
    sources: Sequence[str | Source] = ()
    connections: Sequence[str] = ()
    input_role: InputRole | None = None
    max_cycles: int | None = None
    candidates: int | None = None
    mode: Mode | None = None
    eval_only: bool = False
    output_dir: Path | None = None
    in_place: bool = False
    fail_on: Literal["any", "required"] = "any"
    fresh: bool = False
    left_out: Sequence[Path] = ()
    temporal: str | None = None
    task_queue: str = TASK_QUEUE

    def applied_to(self, program: ContextProgram) -> ContextProgram:
        changes = self.model_dump(
            include={"input_role", "max_cycles", "candidates", "mode"}, exclude_none=True
        )
        program = program.with_criteria(self.criteria).replace(**changes)
        program = program.with_more(self.sources, self.connections)
        return program.for_evaluation() if self.eval_only else program


class Terms(Frozen):
    """All that a worker knows of a batch. It holds no key and no address."""

    version: Literal[1] = 1
    program: ContextProgram
    """With its sources read."""
    fingerprint: str
    budget: Budget
    concurrency: int
    models: dict[str, Any]
    """For workers, `ContextAgent`'s arguments that choose the models."""
    needs_base_url: bool = False
    fail_on: Literal["any", "required"] = "any"
    has_rows: bool = False

    @cached_property
    def counted(self) -> set[str]:
        """The criteria that can fail an item."""
        return {c.name for c in self.program.criteria if c.required or self.fail_on == "any"}

    def digest_of(self, given: Input) -> str:
        return digest(self.fingerprint, given.name, given.text)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def fingerprint(program: ContextProgram) -> str:
    """It changes with the program, its sources, and the scripts that its checks name."""
    code = [_code_of(criterion.check) for criterion in program.criteria]
    return digest(to_json(program.model_dump(exclude_defaults=True)), code)


def _code_of(check: object) -> list[str]:
    match check:
        case Command(command=command):
            names = split(command)
        case PythonCheck(python=str(name)):
            module = name.rpartition(":")[0]
            names = [module, f"{module.replace('.', '/')}.py"]
        case PythonCheck(python=function) if callable(function):
            with suppress(OSError, TypeError):
                return [inspect.getsource(function)]
            return []
        case _:
            return []
    found = []
    for path in map(Path, names):
        with suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    found.append(hashlib.file_digest(file, "sha256").hexdigest())
    return found
