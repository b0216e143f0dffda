"""Which of a journal's entries a resumed run may read back."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from pydantic import BaseModel

from .._support.errors import Diverged
from .._support.frozen import Frozen
from ..core import editions
from ..core.editions import CarriedOver, Header
from ..core.journal import CHARGES, HEADER
from ..core.state import ProgramResult

RecordT = TypeVar("RecordT", bound=BaseModel)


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
        self.entries = entries
        stored = Header.model_validate_json(entries.get(HEADER, "{}"))
        self.has_header = stored.edition == editions.EDITION
        self.is_newly_carried = not self.has_header and any(k.startswith(CHARGES) for k in entries)
        self.header = stored.model_copy(update={"edition": editions.EDITION})
        if self.is_newly_carried:
            carried = CarriedOver.of(entries, result)
            self.header = Header(edition=editions.EDITION, round=stored.round + 1, carried=carried)

    def find(self, key: str, digest: str) -> str | None:
        """The entry for this very question, or `None` if it is to be asked. Raises `Diverged`."""
        if (stored := self.entries.get(key)) is None:
            return None
        stamp = Stamp.model_validate_json(stored)
        if stamp.digest == digest:
            return stored
        if stamp.round < self.header.round:
            return None
        raise Diverged(f"The run now asks something other than it recorded at {key}.")
