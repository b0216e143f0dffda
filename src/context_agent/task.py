"""The seam between the loop and each kind of program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from .criteria import Candidate, Criterion
from .events import Planned
from .frozen import Frozen
from .state import LoopState, Mutation, ProgramResult, StopReason


class Input(Frozen):
    """What one run is given, beside its program."""

    text: str = ""
    name: str = ""
    """The file's name, whose extension tells its format."""
    start_from: str | None = None
    """An earlier result to beat. The judge still compares with `text`."""


@dataclass(frozen=True, kw_only=True)
class Rubric:
    """All that scoring a text may depend on. The judge sees this and the text, nothing more."""

    criteria: tuple[Criterion, ...]
    request: str = ""
    reference: str = ""
    reference_is_draft: bool = False
    instructions: str = ""


@dataclass(frozen=True, kw_only=True)
class Task:
    """Something to write and score in one cycle."""

    id: str
    """Stable across sittings: it is part of every journal key."""
    rubric: Rubric
    given: str | None = None
    """Score this text, and generate nothing."""
    instructions: str = ""
    prompt: str = ""
    answer_tokens: int = 1024
    samples: int = 1
    read: Callable[[str], Candidate] = lambda reply: Candidate(text=reply)
    must_pass: frozenset[str] = frozenset()
    """A candidate that fails one of these checks is not judged."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    best: Candidate | None
    nearest: Candidate | None = None
    improved: bool = False
    stalled_cycles: int = 0
    stop: StopReason | None = None


class Policy(Protocol):
    """What differs between programs. It reads the state and never writes it."""

    @property
    def plan(self) -> Planned: ...

    async def tasks(self, state: LoopState) -> Sequence[Task]: ...

    async def decide(self, state: LoopState, scored: Sequence[Candidate]) -> Decision: ...

    async def mutate(self, state: LoopState, scored: Sequence[Candidate]) -> Mutation | None: ...

    async def finish(self, state: LoopState) -> ProgramResult: ...
