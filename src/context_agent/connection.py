"""Tools that a run may use, under one key."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic_ai.tools import ToolDefinition
    from pydantic_ai.toolsets import AbstractToolset


@dataclass(frozen=True)
class Connection:
    """A pydantic-ai toolset, with the one line by which it is chosen.

    A tool that changes nothing says so with `metadata={"read_only": True}`, or with MCP's
    `readOnlyHint`.
    """

    toolset: "AbstractToolset[Any]"
    """A run that uses it enters it once, and leaves it when the run ends."""
    description: str
    origin: str = "Python"
    """Where it was configured."""

    def needs_consent(self, tool: "ToolDefinition", arguments: dict[str, Any], named: bool) -> bool:
        """Whether to ask before this call. `named`: the user chose the connection, not a model."""
        marks = tool.metadata or {}
        hints = marks.get("annotations") or {}
        return not (named or marks.get("read_only") is True or hints.get("readOnlyHint") is True)
