"""The `cli` connection: one program at a time, with no shell and no keys."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.tools import Tool, ToolDefinition
from pydantic_ai.toolsets import FunctionToolset

from .._support.processes import NotStarted, execute, split
from ..core.connection import Connection
from .available import AvailableConnections

SECONDS = 20
# Whole commands, where an argument could make the program change something or read any file.
INSPECTING = (
    "uname *",
    "sw_vers *",
    "lsb_release *",
    "cat /etc/os-release",
    "hostname",
    "whoami",
    "date",
    "uptime",
    "pwd",
    "nproc",
    "df -h",
    "free -h",
)
# Enough to find a program and to read its words, on Windows too.
_PASSED_ON = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "SYSTEMROOT", "PATHEXT", "USERPROFILE")


@dataclass(frozen=True)
class CommandConnection(Connection):
    allowed: tuple[str, ...] = ()
    trusted_if_named = False

    def is_read_only(self, tool: ToolDefinition, arguments: Mapping[str, Any]) -> bool:
        try:
            words = split(arguments["command"])
        except ValueError:
            return True  # It never starts, and the model is told why.
        return any(_matches(split(pattern), words) for pattern in self.allowed)

    def how_to_allow(self, key: str) -> str:
        return "To allow a command, add it to CONTEXT_AGENT_CLI_ALLOW, or agree on a terminal."


def command_connection() -> AvailableConnections:
    if os.environ.get("CONTEXT_AGENT_ENABLE_CLI", "").strip().lower() not in ("1", "true", "yes"):
        return AvailableConnections(
            off={"cli": "The command tool is off. Set CONTEXT_AGENT_ENABLE_CLI=1."}
        )
    own = [p.strip() for p in os.environ.get("CONTEXT_AGENT_CLI_ALLOW", "").split(",") if p.strip()]
    for pattern in own:
        try:
            if split(pattern)[0] == "*":
                raise ValueError("it must begin with a program.")
        except ValueError as error:
            return AvailableConnections(
                problems={"cli": f"CONTEXT_AGENT_CLI_ALLOW has {pattern!r}: {error}"}
            )
    allowed = (*INSPECTING, *own)
    present = [p.removesuffix(" *") for p in allowed if shutil.which(split(p)[0])]
    description = f"Run one command on this machine, with no shell. Allowed: {', '.join(present)}."
    tool = Tool(run_command, description=description)
    connection = CommandConnection(
        FunctionToolset([tool]),
        "Runs a command on this machine, to inspect its system, hardware or clock",
        "CONTEXT_AGENT_ENABLE_CLI",
        allowed,
    )
    return AvailableConnections({"cli": connection})


async def run_command(command: str) -> str:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    try:
        status, output = await execute(split(command), environment, SECONDS)
    except (ValueError, NotStarted) as error:
        raise ToolFailed(str(error)) from None
    except TimeoutError:
        raise ToolFailed(f"The command did not finish in {SECONDS} s, and was stopped.") from None
    if status:
        raise ToolFailed(f"The command exited with status {status}.\n{output}".strip())
    return output.strip() or "The command succeeded, and printed nothing."


def _matches(pattern: list[str], words: list[str]) -> bool:
    if pattern[-1] == "*":
        return words[: len(pattern) - 1] == pattern[:-1]
    return words == pattern
