"""The program and settings that every item of a batch runs with, and their hashes."""

import hashlib
from functools import cached_property
from typing import Any, Literal

from .._support.frozen import Frozen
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
