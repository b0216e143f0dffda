"""The seam between the loop and each kind of program."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Protocol

from .._support.frozen import Frozen
from .._support.prompt_parts import framed, paragraphs
from ..checks.finding import CodeCheck
from ..core.criteria import Candidate, Criterion, Verdict
from ..core.material import ToolCall, quoted_calls
from ..core.program import Program
from ..core.state import LoopState, Mutation, ProgramResult, StopReason
from ..events import Planned
from ..models.schemas import Schema
from .toolbox import Toolbox

PROSE_EXTENSIONS = {
    "",
    ".txt",
    ".md",
    ".markdown",
    ".mdx",
    ".rst",
    ".adoc",
    ".text",
    ".prompt",
    ".pdf",
    ".docx",
}


class Input(Frozen):
    """What one run is given, beside its program."""

    text: str = ""
    name: str = ""
    """The file's path, whose extension tells its format."""
    start_from: str | None = None
    """An earlier result to beat. The judge still compares with `text`."""

    @property
    def is_prose(self) -> bool:
        return PurePath(self.name).suffix.lower() in PROSE_EXTENSIONS


@dataclass(frozen=True, kw_only=True)
class Rubric:
    """All that scoring a text may depend on. The judge sees this and the text, nothing more."""

    criteria: tuple[Criterion, ...]
    request: str = ""
    reference: str = ""
    reference_is_draft: bool = False
    sources: str = ""
    """What else a text may rely on, quoted."""
    has_tools: bool = False
    instructions: str = ""
    vetoes: Mapping[str, Sequence[CodeCheck]] = field(default_factory=dict)
    """For a judged criterion, checks that can fail it. Only the judge can pass it."""

    @property
    def material(self) -> str:
        given = "" if self.reference_is_draft else self.reference
        return framed("material", paragraphs(given, self.sources))

    @property
    def demands(self) -> str:
        """What the user asks of a text. Criteria that are not required may be a model's."""
        own = (c.wording for c in self.criteria if c.required and not c.against)
        return paragraphs(self.request, *own)

    def after(self, calls: Sequence[ToolCall]) -> "Rubric":
        """For a text whose writer made these calls."""
        looked_up = quoted_calls(calls) or "No tool was called, so nothing was looked up."
        return (
            replace(self, sources=paragraphs(self.sources, looked_up)) if self.has_tools else self
        )

    @classmethod
    def of(cls, program: Program, reference: str) -> "Rubric":
        return cls(
            criteria=tuple(program.criteria),
            request=program.request or program.generator_instructions,
            reference=reference,
            reference_is_draft=program.input_role == "draft",
            instructions=program.evaluator_instructions,
        )


@dataclass(frozen=True, kw_only=True)
class Task:
    """Something to write and score in one cycle."""

    id: str
    """The same when the run is resumed: it is part of every journal key."""
    rubric: Rubric
    given: str | None = None
    """Score this text, and generate nothing."""
    instructions: str = ""
    prompt: str = ""
    answer_tokens: int = 1024
    schema: Schema | None = None
    stop: str | None = None
    steady: bool = False
    """Only the likeliest answer is wanted, so sampling would be a loss."""
    toolbox: Toolbox | None = None
    looked_up: tuple[ToolCall, ...] = ()
    """Earlier calls, whose results are in the prompt."""
    samples: int = 1
    tries: int = 1
    """For each sample, until a reply is usable."""
    read: Callable[[str], Candidate] = lambda reply: Candidate(text=reply)
    write: Callable[[str], Awaitable[Candidate]] | None = None
    """Given its key in the journal, makes the candidate in place of the generator."""
    must_pass: frozenset[str] = frozenset()
    """A candidate that fails one of these checks is not judged."""
    written: tuple[Candidate, ...] = ()
    """Its first samples, which another edition wrote. They are not judged a second time."""
    is_final: bool = False
    """Their run had finished, so not even a check looks at them again."""
    is_yardstick: bool = False
    """Later work is measured by its score, so a run that has lost the score must ask again."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    best: Candidate | None
    nearest: Candidate | None = None
    verdicts: tuple[Verdict, ...] = ()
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
