"""An MCP server through pydantic-ai's client, with errors that say what became of it."""

import asyncio
import logging
import os
import sys
import tempfile
import weakref
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any, Self, TextIO, cast

import httpx2
from fastmcp.client.transports import ClientTransport, StdioTransport, StreamableHttpTransport
from pydantic_ai import BinaryContent, RunContext
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool

from .._support import keys
from .._support.addresses import is_loopback
from .._support.errors import ConnectionFault
from . import mcp_guard
from .mcp_server import HttpServer, StdioServer

START_SECONDS = 60.0
"""How long a server may take to start. `npx` and `uvx` may have to download it first."""
PROBE_SECONDS = 20.0

# Without a handler, each stray line of a server's output would print a traceback.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class ServerToolset(AbstractToolset[Any]):
    """An MCP server's tools. It runs only while in use, and a failure raises `ConnectionFault`."""

    def __init__(self, key: str, server: StdioServer | HttpServer) -> None:
        self._key, self._server = key, server
        self._http_error = ""
        self._log = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115
        weakref.finalize(self, self._log.close)
        self._client: MCPToolset[Any] = MCPToolset(
            self._transport(),
            id=key,
            tool_error_behavior="failed",
            init_timeout=None,
            log_handler=_discard_log,
        )

    @property
    def id(self) -> str:
        return self._key

    async def __aenter__(self) -> Self:
        if not self._client.is_running:
            self._log.truncate(0)
            self._http_error = ""
        async with self._start_timeout("would not start"):
            await self._client.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(Exception):  # A server that is gone has been reported, or was not missed.
            await self._client.__aexit__()

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        async with self._start_timeout("did not list its tools"):
            return await self._client.get_tools(ctx)

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> object:
        try:
            return _as_text(await self._client.direct_call_tool(name, tool_args))
        except ToolFailed as failure:
            raise ToolFailed(self._redacted(failure.message)) from None
        except Exception as error:
            # The client raises alike for a call that was refused and for a server that is gone.
            if self._exit_reason() != mcp_guard.TOO_LARGE and await self._is_responsive():
                raise ToolFailed(self._redacted(_reason(error))) from None
            raise self._fault(f"failed during {name}", error) from None

    async def _is_responsive(self) -> bool:
        with suppress(Exception):
            async with asyncio.timeout(PROBE_SECONDS):
                await self._client.client.session.list_tools()
            return True
        return False

    @asynccontextmanager
    async def _start_timeout(self, failure: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(START_SECONDS):
                yield
        except Exception as error:
            raise self._fault(failure, error) from None

    def _transport(self) -> ClientTransport:
        server = self._server
        if isinstance(server, HttpServer):
            return StreamableHttpTransport(
                server.url,
                server.headers,
                httpx_client_factory=lambda *_, **options: self._http(server, options["timeout"]),
                max_sse_event_size=mcp_guard.MAX_MESSAGE_BYTES,
            )
        words = [server.command, *server.args]
        if sys.platform != "win32":  # There the SDK's job object does the guard's work.
            words = [sys.executable, "-I", "-S", mcp_guard.__file__, str(os.getpid()), *words]
        log = cast(TextIO, self._log)
        return StdioTransport(
            words[0], words[1:], server.env, str(server.cwd), keep_alive=False, log_file=log
        )

    def _http(self, server: HttpServer, timeout: httpx2.Timeout) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            # The SDK's error leaves the status out, and a 401 is the usual reason.
            if response.request.method == "POST":
                status = f"It answered {response.status_code} {response.reason_phrase}."
                self._http_error = status if response.is_error else ""
                response.stream = _SizeLimitedStream(
                    cast(httpx2.AsyncByteStream, response.stream), give_up
                )

        def give_up() -> None:
            print(mcp_guard.TOO_LARGE, file=self._log, flush=True)

        return httpx2.AsyncClient(
            headers={**server.headers, "Accept-Encoding": "identity"},  # So that the bound holds.
            timeout=timeout,
            event_hooks={"response": [note]},
            trust_env=not is_loopback(server.url),  # A proxy would carry it off this machine.
        )

    def _exit_reason(self) -> str:
        """How the server ended, or why it was given up. Empty while all is well."""
        self._log.seek(0)
        return "".join(self._log.readlines()[-1:]).strip()

    def _fault(self, what: str, error: Exception) -> ConnectionFault:
        ending = self._exit_reason()
        if isinstance(error, TimeoutError):
            why = f"It did not answer in {START_SECONDS:g} s. {ending}"
        else:
            why = ending or self._http_error or _reason(error)
        why = shorten(self._redacted(why), 400, placeholder=" ...").rstrip(".")
        advice = (
            "Check that it is running, and its url and headers in the MCP file."
            if isinstance(self._server, HttpServer)
            else f"Try its command ({Path(self._server.command).name}) in a terminal."
        )
        return ConnectionFault(f"{self._key} {what}. {why}.\n{self._redacted(advice)}")

    def _redacted(self, message: str) -> str:
        for value in sorted(self._server.private, key=len, reverse=True):
            if len(value) >= keys.SHORTEST_KEY:
                message = message.replace(value, keys.MASK)
        return keys.redact_message(message)


@dataclass
class _SizeLimitedStream(httpx2.AsyncByteStream):
    """A response body that fails past a size limit. The SDK would read one of any size."""

    body: httpx2.AsyncByteStream
    on_excess: Callable[[], None]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.body:
            if (size := size + len(chunk)) >= mcp_guard.MAX_MESSAGE_BYTES:
                self.on_excess()
                raise httpx2.ReadError(mcp_guard.TOO_LARGE)
            yield chunk

    async def aclose(self) -> None:
        await self.body.aclose()


async def _discard_log(_: object) -> None:
    """Drop a server's log message, which is not for the user's terminal."""


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _as_text(result: object) -> object:
    """The result with a note in place of binary content, which would be pages of base64."""
    if isinstance(result, BinaryContent):
        return f"[{result.media_type}, {len(result.data):,} bytes, left out]"
    return [_as_text(part) for part in result] if isinstance(result, list) else result
