"""The check that a validator of the user's own accepts the text."""

import asyncio
import os
import re
import shlex
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Annotated, Self

from pydantic import Field, field_validator

from context_agent.checks.finding import CheckError, CodeCheck, Finding, clip

MAX_OUTPUT_BYTES = 1_000_000
_SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(KEY|TOKEN)S?(_|$)|(^|_)(AUTH|PAT|PASS|DSN)(_|$)",
    re.IGNORECASE,
)
_URL_WITH_PASSWORD = re.compile(r"://[^/@:\s]*:[^/@\s]+@")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_QUOTED = re.compile(r'''\\.|'[^']*'|"(?:\\.|[^"\\])*"''')
_SHELL_OPERATORS = frozenset({"|", "||", "&&", ">", ">>", "<", "2>&1"})


class Command(CodeCheck):
    """Passes when the command exits 0. `{}` is a file that holds the text; without it, stdin is."""

    runs_code = True

    command: str
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 60
    extension: Annotated[str, Field(pattern=r"^[^/\\\x00]*$")] | None = None

    @field_validator("command")
    @classmethod
    def _can_be_split(cls, command: str) -> str:
        try:
            arguments = shlex.split(command)
        except ValueError as error:
            raise ValueError(f"the command cannot be read: {str(error).lower()}.") from None
        if not arguments:
            raise ValueError("the command is empty.")
        if operators := _SHELL_OPERATORS.intersection(_QUOTED.sub("_", command).split()):
            raise ValueError(
                f"the command runs without a shell, so {min(operators)!r} does nothing. "
                "Put it in a script, or use sh -c '...'."
            )
        return command

    def for_input(self, path: PurePath) -> Self:
        if self.extension is not None:
            return self
        return self.model_copy(update={"extension": path.suffix.lower()})

    async def run(self, text: str, reference: str) -> Finding:
        arguments = shlex.split(self.command)
        extension = (self.extension or "").removeprefix(".")
        name = f"candidate.{extension}" if extension else "candidate"
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            folder = Path(os.path.realpath(temporary))  # noqa: ASYNC240
            # Linters insist on a final line end, which a model's answer does not have.
            (folder / name).write_bytes((text.removesuffix("\n") + "\n").encode(errors="replace"))
            status, output = await self._execute(arguments, folder / name)
        # The folder differs each time; the reason goes into prompts, which must not.
        output = re.sub(_pattern_for(folder), "", _COLOUR.sub("", output)).strip()
        if status < 0:
            raise CheckError(f"`{self.command}` was killed by signal {-status}.")
        reason = clip(output) or f"`{self.command}` exited with status {status}"
        if status == 0:
            return Finding(passed=True, reason=reason)
        lines = sum(1 for line in output.splitlines() if line.strip())
        return Finding(passed=False, reason=reason, distance=max(lines, 1))

    async def _execute(self, arguments: list[str], file: Path) -> tuple[int, str]:
        try:
            with Path(os.devnull if "{}" in self.command else file).open("rb") as stdin:  # noqa: ASYNC230
                transport, watcher = await asyncio.get_running_loop().subprocess_exec(
                    _Watcher,
                    *(argument.replace("{}", str(file)) for argument in arguments),
                    stdin=stdin,
                    stderr=asyncio.subprocess.STDOUT,
                    env=_environment_without_secrets(),
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            problem = getattr(error, "strerror", error)
            raise CheckError(
                f"Cannot start `{arguments[0]}`: {problem}. Check that it is installed and on PATH."
            ) from None
        try:
            await asyncio.wait_for(watcher.exited.wait(), self.timeout)
        except TimeoutError:
            raise CheckError(
                f"`{self.command}` did not finish in {self.timeout:g} s. Raise its `timeout`."
            ) from None
        finally:
            await _stop(transport, watcher)
        return transport.get_returncode() or 0, watcher.output.decode(errors="replace")

    def describe(self) -> str:
        return f"is accepted by the command `{self.command}`"


class _Watcher(asyncio.SubprocessProtocol):
    """Tells a command's exit from the end of its output, which a child of it may hold open."""

    def __init__(self) -> None:
        self.output = bytearray()
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data[: MAX_OUTPUT_BYTES - len(self.output)]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def _stop(transport: asyncio.SubprocessTransport, watcher: _Watcher) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            transport.kill()
        else:
            os.killpg(transport.get_pid(), signal.SIGKILL)
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(watcher.closed.wait(), 2)
    finally:
        transport.close()


def _pattern_for(folder: Path) -> str:
    """The folder as tools print it: absolute, or relative to the current one."""
    forms = (str(folder), os.path.relpath(folder) if os.name == "posix" else str(folder))
    return rf"(?:{'|'.join(map(re.escape, forms))})[/\\]?"


def _environment_without_secrets() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not _SECRET_NAME.search(name) and not _URL_WITH_PASSWORD.search(value)
    }
