"""Reading the MCP file that Claude Desktop, Cursor or VS Code keeps. No server is started here."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from .._support import keys
from .._support.errors import InputError, missing_extra
from .._support.notices import notify
from ..core.connection import Connection
from ..files.text import read_text
from .available import AvailableConnections
from .mcp_server import ServerConfig

VARIABLE = "CONTEXT_AGENT_MCP_CONFIG"
MAX_BYTES = 100_000
_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|(["'])((?:\\.|(?!\1)[^\\\n])*+)\1?""", re.DOTALL
)
_ESCAPE = re.compile(r"""\\(?:["'\\/bfnrt\n]|u[0-9a-fA-F]{4})""")
# In C:\tools\node.exe every backslash happens to begin an escape that JSON has.
_WINDOWS_PATH = re.compile(r"""(?:\b[A-Z]:|^(?:[a-z]:|\.\.?|~|%\w+%|\$\{[^}]*\}))\\[^\\/"']""")


def from_mcp_config() -> AvailableConnections:
    """The servers in the file that the variable names. A bad one leaves the others usable."""
    found = AvailableConnections()
    if not (setting := os.environ.get(VARIABLE, "").strip()):
        return found
    path = Path(os.path.expanduser(setting))  # noqa: PTH111 (Path's raises for ~unknown)
    try:
        entries = _entries(path)
    except InputError as error:
        found.problems[VARIABLE] = f"{VARIABLE}: {error}"
        return found
    # On import, the client would take settings from whatever .env is in the current folder.
    os.environ.setdefault("FASTMCP_ENV_FILE", os.devnull)
    from .mcp_toolset import ServerToolset

    for name, written in entries.items():
        key = f"mcp:{'-'.join(name.split())}"
        try:
            if key in found:
                raise InputError("two servers have this name. Rename one.")
            entry = ServerConfig.of(written)
            if entry.disabled or not entry.enabled:
                mark = '"disabled": true' if entry.disabled else '"enabled": false'
                found.off[key] = f"{key} is disabled in {path}. Take out {mark} to use it."
                continue
            toolset = ServerToolset(key, entry.server(_workspace(path)))
        except InputError as error:
            found.problems[key] = keys.redact_message(f"{key} in {path}: {error}")
        else:
            line = " ".join((entry.description or f"The tools of the MCP server {name}.").split())
            found.usable[key] = Connection(toolset, keys.redact(line), f"{VARIABLE} ({path})")
    return found


def _entries(path: Path) -> dict[str, object]:
    if not (find_spec("json5") and find_spec("fastmcp")):
        raise missing_extra("mcp", "An MCP server")
    import json5

    text = _with_backslashes_kept(read_text(path, MAX_BYTES).text, path)
    try:
        document = json5.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be an MCP file.") from None
    except ValueError as error:
        where = str(error).replace("<string>:", "line ").replace(" Unexpected", ": unexpected")
        raise InputError(f"{path} is not valid JSON ({where}). Mend it there.") from None
    in_settings = _section(_section(document, "mcp"), "servers")  # VS Code's settings.json
    entries = in_settings | _section(document, "mcpServers") | _section(document, "servers")
    if not entries:
        raise InputError(f'{path} lists no servers. Put them by name in "mcpServers" or "servers".')
    return entries


def _with_backslashes_kept(text: str, path: Path) -> str:
    """Escapes the backslashes of a pasted Windows path, which JSON5 would drop without a word."""

    def escaped(token: re.Match[str]) -> str:
        string = token[2] or ""
        if "\\" not in _ESCAPE.sub("", string) and not _WINDOWS_PATH.search(string):
            return token[0]
        line = text.count("\n", 0, token.start()) + 1
        notify(f"{path}, line {line}: backslashes were kept as typed. In JSON, write each twice.")
        return re.sub(rf"\\(?!{token[1]}.)", r"\\\\", token[0])

    return _COMMENT_OR_STRING.sub(escaped, text)


def _section(parent: object, name: str) -> dict[str, object]:
    section = parent.get(name) if isinstance(parent, dict) else None
    return section if isinstance(section, dict) else {}


def _workspace(path: Path) -> Path:
    """The project that the file belongs to. One in the home folder belongs to every project."""
    folder = path.absolute().parent
    in_project = folder.name in (".vscode", ".cursor") and folder.parent != Path.home()
    return folder.parent if in_project else Path.cwd()
