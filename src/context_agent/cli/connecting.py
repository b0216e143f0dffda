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

    @cached_property
    def _found(self) -> Found:
        found = load_connections()
        for problem in found.problems.values():
            say(problem, "yellow")
        return found

    def __getitem__(self, key: str) -> Connection:
        return self._found[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def show(self, *, as_json: bool) -> None:
        rows = [
            {"key": key, "description": connection.description, "origin": connection.origin}
            for key, connection in self.items()
        ]
        if as_json:
            return put(to_json(rows, indent=2).decode())
        if not rows:
            return say("No connection is configured. See docs/connections.md.")
        width = max(map(len, self))
        return put(
            "\n".join(f"{r['key']:<{width}}  {r['description']} ({r['origin']})" for r in rows)
        )


def located(source: str) -> str:
    """The source in a form that means the same from any folder."""
    from ..sources.reading import is_path

    return str(Path(source).expanduser().absolute()) if is_path(source) else source
