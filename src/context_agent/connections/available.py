"""The connections that the environment configures, and why some cannot be used."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..core.connection import Connection


@dataclass
class AvailableConnections(Mapping[str, Connection]):
    """The connections that can be used, by key. A `KeyError` for another carries its problem."""

    usable: dict[str, Connection] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """Why a connection cannot be used and what to do, by its key or by the setting at fault."""
    off: dict[str, str] = field(default_factory=dict)
    """How to switch on each connection that is switched off, by its key."""

    def __getitem__(self, key: str) -> Connection:
        if key not in self.usable and (why := self.problems.get(key) or self.off.get(key)):
            raise KeyError(key, why)
        return self.usable[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.usable)

    def __len__(self) -> int:
        return len(self.usable)
