"""Parses one server's entry in an MCP file, fills its placeholders and notes its secrets."""

import io
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from .._support import keys
from .._support.addresses import is_loopback, local_only, parsed
from .._support.errors import InputError
from ..files.text import read_text

_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_SECRET_NAME = re.compile(
    r"(key|token|secret|pass(word|wd)?|auth(orization)?|cookie|credential|(\b|_)pat)s?[_\d]*$",
    re.IGNORECASE,
)
_CREDENTIAL = re.compile(r"\b(?:Bearer|Basic|Token) +([\w.~+/=-]+)", re.IGNORECASE)
_TRANSPORTS = {"stdio", "http", "streamablehttp"}

_Scalar = str | int | float | bool


@dataclass(frozen=True, repr=False)
class StdioServer:
    """A server that is run here, and spoken to over its standard input and output."""

    command: str
    args: list[str]
    env: dict[str, str]
    cwd: Path
    private: tuple[str, ...] = ()
    """Values that may be secret, and are masked in error messages."""


@dataclass(frozen=True, repr=False)
class HttpServer:
    """A server that is reached over streamable HTTP."""

    url: str
    headers: dict[str, str]
    private: tuple[str, ...] = ()
    """Values that may be secret, and are masked in error messages."""


class ServerConfig(BaseModel):
    """A server's entry in an MCP file. Editors' own fields, such as `autoApprove`, are ignored."""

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

    @classmethod
    def of(cls, written: object) -> "ServerConfig":
        if not isinstance(written, dict):
            raise InputError('expected an object with a "command" or a "url".')
        try:
            return cls.model_validate({k: v for k, v in written.items() if v is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"][:2]))
            raise InputError(f'"{where}": {problem["msg"]}.') from None

    def server(self, workspace: Path) -> StdioServer | HttpServer:
        """How to reach the server. Marks its secrets for redaction. Raises `InputError`."""
        if self.type and re.sub("[-_]", "", self.type.lower()) not in _TRANSPORTS:
            raise InputError(f'the type "{self.type}" is not supported. Use "stdio" or "http".')
        if bool(self.command.strip()) == bool(self.url):
            raise InputError('give either a "command" or a "url".')
        return (_http_server if self.url else _stdio_server)(self, _Placeholders(workspace))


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
            raise InputError(f"${{{name}}} has no value. Set {variable} in the environment.")
        if asked or _SECRET_NAME.search(variable):
            keys.remember(value)
        self.from_environment.append(value)
        return value


def _http_server(entry: ServerConfig, placeholders: _Placeholders) -> HttpServer:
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
    return HttpServer(url, headers, (*headers.values(), *in_url, *placeholders.from_environment))


def _stdio_server(entry: ServerConfig, placeholders: _Placeholders) -> StdioServer:
    env: dict[str, str] = {}
    if entry.env_file:
        text = read_text(placeholders.path(entry.env_file)).text
        env = {k: v for k, v in dotenv_values(stream=io.StringIO(text)).items() if v is not None}
    for name, value in entry.env.items():
        if value is not None:
            env[name] = placeholders.fill(value) if isinstance(value, str) else str(value).lower()
    command, *args = (placeholders.fill(word) for word in (*_command_words(entry), *entry.args))
    if "\0" in "".join([command, *args, *env, *env.values()]):
        raise InputError("a null character cannot be passed to a program. Take it out.")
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
    command = os.path.expanduser(command)  # noqa: PTH111
    is_path = Path(command).name != command
    if not shutil.which(cwd / command if is_path else command, path=env.get("PATH")):
        raise InputError(f"cannot run `{command}`. Install it, or give its full path.")
    return StdioServer(
        command=command,
        args=args,
        env=env,
        cwd=cwd,
        private=(*env.values(), *opaque, *placeholders.from_environment),
    )


def _command_words(entry: ServerConfig) -> list[str]:
    """The command as words. Cursor allows a whole command line there, which is split."""
    command = entry.command.strip()
    if entry.args or "\\" in command or shutil.which(command):
        return [command]
    try:
        return shlex.split(command)
    except ValueError:
        raise InputError('"command" has a quote that is not closed.') from None


def _remember_secrets(values: dict[str, str]) -> None:
    """Mark for redaction the credentials, and the values whose names suggest a secret.

    Hiding every value, such as a time zone, would garble the run's results.
    """
    for name, value in values.items():
        keys.remember(*_CREDENTIAL.findall(value))
        if _SECRET_NAME.search(name):
            keys.remember(value)
