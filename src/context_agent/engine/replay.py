"""Which of a journal's entries a resumed run may read back."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from pydantic import BaseModel

from .._support.errors import Diverged
from .._support.frozen import Frozen
from ..core import editions
from ..core.editions import CarriedOver, Header, cycle_of
from ..core.failures import failed_from
from ..core.journal import CHARGES, HEADER, PROGRAM, SOURCES
from ..core.state import ProgramResult

RecordT = TypeVar("RecordT", bound=BaseModel)

DISCARDED = ""
"""Written over an entry, which then counts as absent."""


class Stamp(BaseModel):
    """What an entry was recorded for."""

    digest: str
    """Hash of the prompt, to detect that a replay has diverged."""
    round: int = 0


class Entry(Stamp, Frozen, Generic[RecordT]):
    """One result in the journal."""

    value: RecordT


class Replay:
    """The journal as it was when this process took up the run."""

    def __init__(self, entries: Mapping[str, str], result: ProgramResult | None) -> None:
        self.entries = {key: entry for key, entry in entries.items() if entry != DISCARDED}
        stored = Header.model_validate_json(entries.get(HEADER, "{}"))
        self.has_header = stored.edition == editions.EDITION
        self.is_newly_carried = not self.has_header and any(k.startswith(CHARGES) for k in entries)
        self.header = stored.model_copy(update={"edition": editions.EDITION})
        if self.is_newly_carried:
            self.header = self.header.next_round(entries)
            changes: dict[str, object] = {"carried": CarriedOver.of(self.entries, result)}
            if result and failed_from(result) is not None:
                changes["first_trusted_round"] = self.header.round
            self.header = self.header.model_copy(update=changes)

    @property
    def settled_program(self) -> str | None:
        """The stored program, where a replay of bootstrap may no longer arrive at it."""
        return self.entries.get(PROGRAM) if self.header.round else None

    @property
    def has_cycles(self) -> bool:
        return any(cycle_of(key) is not None for key in self.entries)

    def may_repeat_an_effect(self, key: str) -> bool:
        """A model that is asked afresh may word the same action in another way."""
        return cycle_of(key) in self.header.effects

    def find(self, key: str, digest: str) -> str | None:
        """The entry for this very question, or `None` if it is to be asked. Raises `Diverged`."""
        if (stored := self.entries.get(key)) is None:
            return None
        stamp = Stamp.model_validate_json(stored)
        if stamp.round < self.header.first_trusted_round and not key.startswith(SOURCES):
            return None
        if stamp.digest == digest:
            return stored
        if stamp.round < self.header.round:
            return None
        raise Diverged(f"The run now asks something other than it recorded at {key}.")
