"""An MCP server as a toolset: started for its first user, and gone after its last."""

import asyncio
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic_ai import RunContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool

if TYPE_CHECKING:
    from .mcp_session import Session


@dataclass(frozen=True, repr=False)
class Program:
    """A server that is run here, and spoken to over its standard input and output."""

    command: str
    args: list[str]
    env: dict[str, str]
    cwd: Path
    private: tuple[str, ...] = ()
    """What an error must not repeat."""


@dataclass(frozen=True, repr=False)
class Address:
    """A server that is reached over streamable HTTP."""

    url: str
    headers: dict[str, str]
    private: tuple[str, ...] = ()
    """What an error must not repeat."""


@dataclass(eq=False)
class ServerToolset(AbstractToolset[Any]):
    """Any task may enter or leave it. A server that fails raises `ConnectionFault`."""

    key: str
    server: Program | Address
    _sessions: dict[asyncio.AbstractEventLoop, "Session"] = field(default_factory=dict, repr=False)

    @property
    def id(self) -> str:
        return self.key

    async def __aenter__(self) -> Self:
        # On import, the client would take settings from whatever .env is in the current folder.
        os.environ.setdefault("FASTMCP_ENV_FILE", os.devnull)
        from .mcp_session import Session  # The client takes most of a second to import.

        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            self._sessions[loop] = Session(self.key, self.server)
        session = self._sessions[loop]
        session.users += 1
        try:
            await session.started()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        loop = asyncio.get_running_loop()
        self._sessions[loop].users -= 1
        if not self._sessions[loop].users:
            await self._sessions.pop(loop).stop()

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        async with self:
            return await self._session.tools(ctx)

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        async with self:
            return await self._session.call(name, tool_args)

    @property
    def _session(self) -> "Session":
        return self._sessions[asyncio.get_running_loop()]
