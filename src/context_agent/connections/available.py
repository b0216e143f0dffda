"""What the environment offers, and what is wrong with the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..core.connection import Connection


@dataclass
class AvailableConnections(Mapping[str, Connection]):
    """The connections that can be used, by key. A `KeyError` for another carries its problem."""

    usable: dict[str, Connection] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """By key, or by the setting at fault. Each names its subject, and says what to do."""
    off: dict[str, str] = field(default_factory=dict)
    """Those that are switched off, which is no fault: by key, how to switch each on."""

    def __getitem__(self, key: str) -> Connection:
        if key not in self.usable and (why := self.problems.get(key) or self.off.get(key)):
            raise KeyError(key, why)
        return self.usable[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.usable)

    def __len__(self) -> int:
        return len(self.usable)
