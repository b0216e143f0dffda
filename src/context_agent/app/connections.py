"""The connections and sources of a job."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic_ai import RunContext
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from ..connections import AvailableConnections, load_connections
from ..core.connection import Connection


class Connections(Mapping[str, Connection]):
    """Those of the environment. A factory is the user's code, so none runs until it is needed."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._told: set[str] = set()

    @cached_property
    def _found(self) -> AvailableConnections:
        return load_connections()

    def _tell(self, about: str = "") -> None:
        for subject, problem in self._found.problems.items():
            if subject.startswith(about) and subject not in self._told:
                self._told.add(subject)
                self._warn(problem)

    def __getitem__(self, key: str) -> Connection:
        self._told.add(key)  # Its problem, if it has one, is in the error.
        self._tell(about="CONTEXT_AGENT_")  # A setting at fault, and not another key.
        connection = self._found[key]
        return replace(connection, toolset=_OffStandardOutput(connection.toolset))

    def __iter__(self) -> Iterator[str]:
        self._tell()
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)


class _OffStandardOutput(WrapperToolset[Any]):
    """What a tool prints must not join the result. Calls overlap, so they share one redirection."""

    _calls: ClassVar[int] = 0
    _redirection: ClassVar[ExitStack] = ExitStack()

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> object:
        shared = type(self)
        if not shared._calls:
            shared._redirection.enter_context(redirect_stdout(sys.stderr))
        shared._calls += 1
        try:
            return await super().call_tool(name, tool_args, ctx, tool)
        finally:
            shared._calls -= 1
            if not shared._calls:
                shared._redirection.close()


def located(source: str) -> str:
    """The source in a form that means the same from any folder."""
    from ..sources.reading import is_path

    return str(Path(source).expanduser().absolute()) if is_path(source) else source
