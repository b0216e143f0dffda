"""What a text may rely on beside the input: documents, and what tools returned."""

from collections.abc import Sequence
from typing import Literal

from .._support.frozen import Frozen
from .._support.prompt_parts import framed, paragraphs

THE_INPUT, THE_REQUEST, ORIGINAL = "the input", "the request", "the original"
"""The names of the input, the request and the draft, where they serve as sources."""


class Source(Frozen):
    """A named document, as text."""

    name: str
    text: str
    left_out: str = ""
    """What the document has and the text lacks, in a sentence for the user."""


class ToolCall(Frozen):
    """One use of a connection's tool."""

    connection: str
    tool: str
    arguments: str
    """As JSON."""
    outcome: Literal["returned", "failed", "refused"]
    result: str
    """What the model was told."""

    def __str__(self) -> str:
        return f"{self.tool}({self.arguments})"


def by_name(sources: Sequence[Source]) -> dict[str, str]:
    """Their texts. Those of one name are joined."""
    named: dict[str, str] = {}
    for source in sources:
        named[source.name] = paragraphs(named.get(source.name, ""), source.text)
    return named


def quoted_sources(sources: Sequence[Source]) -> str:
    return paragraphs(*(framed("source", f"{source.name}\n{source.text}") for source in sources))


def quoted_calls(calls: Sequence[ToolCall]) -> str:
    return paragraphs(
        *(framed("tool-result", f"{call} {call.outcome}:\n{call.result}") for call in calls)
    )
