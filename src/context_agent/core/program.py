"""A program: what to generate, how to evaluate it, and when to stop."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, field_validator

from .._support.frozen import Frozen
from .criteria import Criterion, Name
from .material import Source

InputRole = Literal["draft", "material"]
Mode = Literal["auto", "edit", "rewrite"]
MOST_CRITERIA = 100
MOST_SOURCES = 100


class Program(Frozen):
    """The fields of a program, which a policy reads. `ContextProgram` adds how it starts."""

    version: Literal[1] = 1
    kind: str = Field(default="refine", pattern="^refine$")
    name: Name
    request: str = ""
    """What the user asked for. Every role sees it."""
    generator_instructions: str = ""
    evaluator_instructions: str = ""
    mutator_instructions: str = ""
    input_role: InputRole = "draft"
    """A draft competes, and may be returned as it is. Material is only written about."""
    output_format: Literal["text", "code"] = "text"
    """For `code`, the result is the answer's fenced block, without the words around it."""
    mode: Mode = "auto"
    """Whether the generator edits a text or writes it out again. `auto` edits a long draft."""
    max_cycles: int = Field(default=3, ge=0, le=1000)
    candidates: int | None = Field(default=None, ge=1, le=100)
    """In each cycle. By default two, or one on a free or small model."""
    patience: int = Field(default=2, ge=1)
    """Stop after this many cycles in a row without progress."""
    sources: tuple[str | Source, ...] = Field(default=(), max_length=MOST_SOURCES)
    """Files, URLs and FHIR queries that are read before the run, for the writer and the judge."""
    connections: tuple[str, ...] = ()
    """The keys of the connections whose tools the writer may call."""
    criteria: Sequence[Criterion] = Field(max_length=MOST_CRITERIA)

    @field_validator("version", mode="before")
    @classmethod
    def _is_readable(cls, version: object) -> int:
        if str(version) != "1":
            raise ValueError(f"this release reads format 1, not {version}: upgrade context-agent")
        return 1

    @field_validator("criteria")
    @classmethod
    def _are_usable(cls, criteria: Sequence[Criterion]) -> tuple[Criterion, ...]:
        if not criteria and cls.model_fields["criteria"].is_required():
            raise ValueError("a program needs at least one criterion")
        for name, times in Counter(criterion.name for criterion in criteria).most_common(1):
            if times > 1:
                raise ValueError(f"{times} criteria are named {name!r}; give each its own name")
        return tuple(criteria)

    def replace(self, **changes: object) -> Self:
        """A validated copy with these fields changed."""
        fields = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(fields | changes)

    def with_criteria(self, criteria: Sequence[Criterion]) -> Self:
        """A copy with more criteria. One whose name is taken gets a number."""
        return self.replace(criteria=with_unique_names([*self.criteria, *criteria]))

    def with_more(self, sources: Sequence[str | Source], connections: Sequence[str]) -> Self:
        """A copy with these sources and connections beside its own."""
        if not sources and not connections:
            return self
        return self.replace(
            sources=tuple(dict.fromkeys([*self.sources, *sources])),
            connections=tuple(dict.fromkeys([*self.connections, *connections])),
        )

    def _refuse_unused(self, names: Sequence[str], kind: str) -> None:
        """For a kind of program that inherits fields which it does not read."""
        for name in names:
            if getattr(self, name) not in (type(self).model_fields[name].default, []):
                raise ValueError(f"{kind} has no use for `{name}`")

    def for_evaluation(self) -> Self:
        """A copy that scores its input and writes nothing."""
        return self.replace(max_cycles=0, input_role="draft")


def with_unique_names(criteria: Sequence[Criterion]) -> list[Criterion]:
    named: dict[str, Criterion] = {}
    for criterion in criteria:
        name, number = criterion.name, 1
        while name in named:
            number += 1
            name = f"{criterion.name}_{number}"
        named[name] = criterion.model_copy(update={"name": name})
    return list(named.values())
