"""An MCP server made with the SDK, which misbehaves on request: orchard.py FOLDER [MODE].

It adds its pid to FOLDER/starts. It and its child hold a lock on FOLDER/alive while they live.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

folder, mode = Path(sys.argv[1]), [*sys.argv, ""][2]
alive = (folder / "alive").open("a")
fcntl.flock(alive, fcntl.LOCK_SH)
with (folder / "starts").open("a") as starts:
    print(os.getpid(), file=starts)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen(["sleep", "300"], pass_fds=[alive.fileno()])

if mode == "crash":
    sys.exit(f"Error: the key {os.environ.get('ORCHARD_LICENCE')} was refused")
if mode == "mute":
    time.sleep(300)
while mode == "flood":
    os.write(1, b"x" * 1_000_000)
if mode == "chatty":
    print("Welcome to the orchard!", flush=True)
    print("A line of its log. " * 20_000, file=sys.stderr, flush=True)

import uvicorn  # noqa: E402 (the modes above are quicker without the SDK)
from mcp.server.mcpserver import Image, MCPServer  # noqa: E402
from mcp.server.mcpserver.exceptions import ToolError  # noqa: E402
from mcp.types import ToolAnnotations  # noqa: E402
from starlette.responses import Response  # noqa: E402

server = MCPServer("orchard", log_level="CRITICAL")
READ_ONLY = ToolAnnotations(readOnlyHint=True)


@server.tool(annotations=READ_ONLY)
def price(fruit: str) -> str:
    """The price of a fruit."""
    if fruit != "apples":
        raise ToolError(f"We have no {fruit}.")
    return "4711 cents"


@server.tool()
def order(fruit: str) -> str:
    with (folder / "orders").open("a") as orders:
        print(fruit, file=orders)
    return "ordered"


@server.tool(name="stock.count/" + "all" * 30, annotations=READ_ONLY)
def count() -> int:
    return 12


@server.tool(annotations=READ_ONLY)
def photo() -> Image:
    return Image(data=bytes(3000), format="png")


@server.tool(annotations=READ_ONLY)
def environment() -> str:
    return str(dict(os.environ))


@server.tool(annotations=READ_ONLY, structured_output=False)
def catalogue(megabytes: int) -> str:
    return "x" * megabytes * 1_000_000


@server.tool(annotations=READ_ONLY)
async def hang() -> str:
    (folder / "hanging").touch()
    time.sleep(300)  # noqa: ASYNC251 (the whole server hangs, and not this call alone)
    return ""


@server.tool(annotations=READ_ONLY)
def die() -> str:
    print("Error: out of cider", file=sys.stderr, flush=True)
    os._exit(7)


if mode.startswith("http"):
    app = server.streamable_http_app(json_response=mode == "http-json")

    async def guarded(scope, receive, send):
        token = dict(scope.get("headers", [])).get(b"authorization")
        is_let_in = scope["type"] != "http" or token == b"Bearer a-secret-of-the-orchard"
        await (app if is_let_in else Response(status_code=401))(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])
else:
    server.run()
