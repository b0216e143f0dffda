"""Reading the MCP file that Claude Desktop, Cursor or VS Code keeps. No server is started here."""

import io
import os
import re
import shlex
import shutil
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from ..connection import Connection
from ..errors import InputError, missing_extra
from ..files.text import read_text
from ..models import keys
from ..models.addresses import is_loopback, parsed
from ..models.choice import local_only
from .found import Found
from .mcp_server import Address, Program, ServerToolset

VARIABLE = "CONTEXT_AGENT_MCP_CONFIG"
MAX_BYTES = 100_000
_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_SECRET_NAME = re.compile(
    r"(key|token|secret|pass(word|wd)?|auth(orization)?|cookie|(\b|_)pat)$", re.IGNORECASE
)
_TRANSPORTS = {"stdio", "http", "streamablehttp"}

_Scalar = str | int | float | bool


class _Entry(BaseModel):
    """Fields that only an editor uses, such as `autoApprove`, are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: str = ""
    description: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, _Scalar | None] = {}
    env_file: str = Field("", alias="envFile")
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl"))
    headers: dict[str, str] = {}
    disabled: bool = False
    enabled: bool = True


def from_mcp_config() -> Found:
    """The servers in the file that the variable names. A bad one leaves the others usable."""
    found = Found()
    if not (setting := os.environ.get(VARIABLE, "").strip()):
        return found
    path = Path(os.path.expanduser(setting))  # noqa: PTH111 (Path's own raises for an unknown user)
    try:
        entries = _entries(path)
    except InputError as error:
        found.problems[VARIABLE] = f"{VARIABLE}: {error}"
        return found
    for name, written in entries.items():
        key = f"mcp:{'-'.join(name.split())}"
        try:
            if key in found:
                raise InputError("two servers have this name. Rename one.")
            entry = _entry(written)
            server = _server(entry, _Placeholders(_workspace(path)))
        except InputError as error:
            found.problems[key] = keys.redact_message(f"{key} in {path}: {error}")
        else:
            line = " ".join((entry.description or f"The tools of the MCP server {name}.").split())
            found.usable[key] = Connection(
                ServerToolset(key, server), keys.redact(line), f"{VARIABLE} ({path})"
            )
    return found


def _entries(path: Path) -> dict[str, object]:
    if not (find_spec("json5") and find_spec("fastmcp")):
        raise missing_extra("mcp", "An MCP server")
    import json5

    text = read_text(path, MAX_BYTES).text
    try:
        document = json5.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be an MCP file.") from None
    except ValueError as error:
        where = str(error).replace("<string>:", "line ")
        raise InputError(f"{path} is not valid JSON ({where}). Mend it there.") from None
    sections = ("mcpServers", "servers") if isinstance(document, dict) else ()
    lists = [document[name] for name in sections if isinstance(document.get(name), dict)]
    if not any(lists):
        raise InputError(f'{path} lists no servers. Put them by name in "mcpServers" or "servers".')
    return {name: entry for servers in lists for name, entry in servers.items()}


def _entry(written: object) -> _Entry:
    if not isinstance(written, dict):
        raise InputError('expected an object with a "command" or a "url".')
    try:
        entry = _Entry.model_validate({k: v for k, v in written.items() if v is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"][:2]))
        raise InputError(f'"{where}": {problem["msg"]}.') from None
    if entry.disabled or not entry.enabled:
        mark = '"disabled": true' if entry.disabled else '"enabled": false'
        raise InputError(f"it is disabled. Take out {mark} to use it.")
    if entry.type and re.sub("[-_]", "", entry.type.lower()) not in _TRANSPORTS:
        raise InputError(f'the type "{entry.type}" is not supported. Use "stdio" or "http".')
    if bool(entry.command.strip()) == bool(entry.url):
        raise InputError('give either a "command" or a "url".')
    return entry


def _workspace(path: Path) -> Path:
    """The project that the file belongs to. One in the home folder belongs to every project."""
    folder = path.absolute().parent
    in_project = folder.name in (".vscode", ".cursor") and folder.parent != Path.home()
    return folder.parent if in_project else Path.cwd()


class _Placeholders:
    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.from_environment: list[str] = []

    def fill(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._value(match[1]), text)

    def path(self, text: str) -> Path:
        return self.workspace / os.path.expanduser(self.fill(text))  # noqa: PTH111

    def _value(self, placeholder: str) -> str:
        built_in = {
            "workspaceFolder": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        name, has_default, default = placeholder.partition(":-")
        if name in built_in:
            return built_in[name]
        variable = name.removeprefix("env:")
        if asked := name.startswith("input:"):
            variable = "CONTEXT_AGENT_MCP_" + re.sub(r"\W", "_", name).upper()
        if not variable.isidentifier():
            raise InputError(f"only an editor can fill in ${{{name}}}. Write the value itself.")
        value = os.environ.get(variable)
        if has_default and not value:
            return default
        if value is None:
            raise InputError(f"${{{name}}} has no value. Set the variable {variable}.")
        if asked or _SECRET_NAME.search(variable):
            keys.remember(value)
        self.from_environment.append(value)
        return value


def _server(entry: _Entry, placeholders: _Placeholders) -> Program | Address:
    return _address(entry, placeholders) if entry.url else _program(entry, placeholders)


def _address(entry: _Entry, placeholders: _Placeholders) -> Address:
    url = placeholders.fill(entry.url).strip()
    try:
        parts = parsed(url, "url")
    except InputError:
        raise InputError(
            '"url" must be a full address, such as http://127.0.0.1:8000/mcp.'
        ) from None
    if local_only() and not is_loopback(url):
        raise InputError(
            f"CONTEXT_AGENT_LOCAL_ONLY is set, and {parts.hostname} is not on this machine."
        )
    headers = {name: placeholders.fill(value).strip() for name, value in entry.headers.items()}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"the header {name} must be one line of ASCII. Check its value.")
    _remember_secrets(headers)
    # Some hosted servers have the key in their path.
    in_url = [*parts.path.split("/"), parts.query]
    return Address(url, headers, (*headers.values(), *in_url, *placeholders.from_environment))


def _program(entry: _Entry, placeholders: _Placeholders) -> Program:
    env: dict[str, str] = {}
    if entry.env_file:
        text = read_text(placeholders.path(entry.env_file), MAX_BYTES).text
        env = {k: v for k, v in dotenv_values(stream=io.StringIO(text)).items() if v is not None}
    for name, value in entry.env.items():
        if value is not None:
            env[name] = placeholders.fill(value) if isinstance(value, str) else str(value).lower()
    command, *args = (placeholders.fill(word) for word in (*_words(entry), *entry.args))
    _remember_secrets(env)
    _remember_secrets({flag: value for flag, value in pairwise(args) if flag.startswith("-")})
    for arg in args:
        if named := re.fullmatch(r"([\w-]+)[=:]\s*(.+)", arg):
            _remember_secrets({named[1]: named[2]})
    for text in (*args, *env.values()):
        keys.remember(*keys.in_url(text))
    # An argument may be a key, whatever comes before it. A path, a package or an option is not.
    opaque = [arg for arg in args if re.fullmatch(r"(?=.*\d)\w[\w+=-]{15,}", arg)]
    if not (cwd := placeholders.path(entry.cwd)).is_dir():
        raise InputError(f'"cwd" is {cwd}, which is not a folder.')
    return Program(
        command=os.path.expanduser(command),  # noqa: PTH111
        args=args,
        env=env,
        cwd=cwd,
        private=(*env.values(), *opaque, *placeholders.from_environment),
    )


def _words(entry: _Entry) -> list[str]:
    """Cursor takes a whole command line as the command."""
    if entry.args or "\\" in entry.command or shutil.which(entry.command):
        return [entry.command]
    try:
        return shlex.split(entry.command)
    except ValueError:
        raise InputError('"command" has a quote that is not closed.') from None


def _remember_secrets(values: dict[str, str]) -> None:
    """Only by name: hiding every value, such as a time zone, would garble the run's results."""
    for name, value in values.items():
        if _SECRET_NAME.search(name):
            keys.remember(value, value.removeprefix("Bearer ").removeprefix("Basic "))
