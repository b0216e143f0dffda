"""What the model that proposes criteria is told, and the question that is made of it."""

from dataclasses import dataclass

from ..core.criteria import Criterion
from ..core.material import Source
from ..core.program import InputRole
from ..models.schemas import Schema


@dataclass(frozen=True, kw_only=True)
class Brief:
    request: str
    input_text: str
    sources: tuple[Source, ...]
    role: InputRole | None
    """`None` if the model is to say."""
    rules: list[Criterion]
    """Read from the request by code."""
    own: list[Criterion]
    """The user's criteria and checks."""
    count: range
    """How many criteria to ask for."""
    eval_only: bool
    for_many: bool
    """The input is one sample of those that the program is for."""
    for_reuse: bool
    """The program may be run on another input, so it must not name this one's specifics."""
    reports: bool
    """The result is written from material, and is no new version of a draft."""
    has_tools: bool

    @property
    def how_many(self) -> str:
        fewest, most = self.count[0], self.count[-1]
        if most == 1:
            return "Give the one most important criterion."
        number = f"{fewest} to {most}" if fewest < most else most
        return f"Give {number} criteria, the most important first."


@dataclass(frozen=True, kw_only=True)
class Question:
    instructions: str
    prompt: str
    schema: Schema
    answer_tokens: int
