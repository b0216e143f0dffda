"""The connections and sources of a command."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from pydantic_core import to_json

from ..connection import Connection
from ..connections import Found, load_connections
from .screen import put, say


class Connections(Mapping[str, Connection]):
    """Those of the environment. A factory is the user's code, so none runs until it is needed."""

    def __init__(self) -> None:
        self._asked_for: set[str] = set()

    @cached_property
    def _found(self) -> Found:
        return load_connections()

    @cached_property
    def _keys(self) -> list[str]:
        """Whoever lists them hears what is missing. One who asks for a key gets its error."""
        for subject, problem in self._found.problems.items():
            if subject not in self._asked_for:
                say(problem, "yellow")
        return list(self._found)

    def __getitem__(self, key: str) -> Connection:
        self._asked_for.add(key)
        return self._found[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def show(self, *, as_json: bool) -> None:
        rows = [
            {"key": key, "description": connection.description, "origin": connection.origin}
            for key, connection in self.items()
        ]
        if as_json:
            return put(to_json(rows, indent=2).decode())
        if not rows:
            return say("No connection is available. See docs/connections.md.")
        width = max(map(len, self))
        return put(
            "\n".join(f"{r['key']:<{width}}  {r['description']} ({r['origin']})" for r in rows)
        )


def located(source: str) -> str:
    """The source in a form that means the same from any folder."""
    from ..sources.reading import is_path

    return str(Path(source).expanduser().absolute()) if is_path(source) else source
