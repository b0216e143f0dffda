"""The program and settings that every item of a batch runs with, and their hashes."""

import hashlib
import inspect
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

from .._support.frozen import Frozen
from .._support.processes import split
from ..checks import Command
from ..checks.python import PythonCheck
from ..engine.policy import Input
from ..models.budget import Budget
from ..refine.program import ContextProgram


class BatchSpec(Frozen):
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
    """A hash of the program, its sources, and the scripts that its checks name."""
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
