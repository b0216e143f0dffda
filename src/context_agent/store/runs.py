"""The runs in a store."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from ..errors import InputError, StoreFault
from ..frozen import Frozen
from ..journal import CHARGES, Charge, Journal
from ..models import keys
from ..state import ProgramResult, StopReason, Usage
from .database import Database
from .tables import entries, runs

PART = "+"
"""A command that makes several runs names each after itself, as `3f9a+old`."""


class RunSummary(Frozen):
    run_id: str
    started: datetime
    name: str
    stop_reason: StopReason
    best_score: int
    max_score: int


class Store:
    """Where runs are kept, so that they can be resumed and shown.

    Args:
        location: A file, which is made if need be, or a database URL. By default, a file in the
            user's data folder, which the command uses too.
    """

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.database = Database(location)

    def runs(self) -> list[RunSummary]:
        """Newest first."""
        query = sa.select(*(runs.c[name] for name in RunSummary.model_fields))
        with self.database.reading() as connection:
            rows = connection.execute(query.order_by(runs.c.started.desc())).mappings()
            return [
                RunSummary(**{**row, "started": datetime.fromtimestamp(row["started"], UTC)})
                for row in rows
            ]

    def find(self, prefix: str) -> str:
        """The id of the one run that begins so."""
        query = sa.select(runs.c.run_id).where(runs.c.run_id.startswith(prefix, autoescape=True))
        if PART not in prefix:
            query = query.where(~runs.c.run_id.contains(PART))
        with self.database.reading() as connection:
            found: list[str] = list(connection.scalars(query.order_by(runs.c.run_id).limit(5)))
        if not found or not prefix:
            raise InputError(f"{self.database.name} has no run {prefix!r}. See `runs list`.")
        if len(found) > 1 and prefix not in found:
            raise InputError(f"Several runs begin with {prefix!r}: {', '.join(found)}.")
        return found[0]

    def result(self, run_id: str) -> ProgramResult:
        """What the run came to; for one that never ended, its best so far."""
        run_id = self.find(run_id)
        nothing = ProgramResult(run_id=run_id, name="", stop_reason="unfinished")
        result = StoredJournal(self, run_id).kept() or nothing
        if result.stop_reason != "unfinished":
            return result
        charges = map(Charge.model_validate_json, self.entries(run_id, CHARGES).values())
        return result.model_copy(update={"usage": sum((c.measured for c in charges), Usage())})

    def entries(self, run_id: str, prefix: str = "") -> dict[str, str]:
        """The run's journal, or the part whose keys begin so."""
        query = sa.select(entries.c.key, entries.c.entry).where(
            entries.c.run_id == run_id, entries.c.key.startswith(prefix, autoescape=True)
        )
        with self.database.reading() as connection:
            return {row.key: row.entry for row in connection.execute(query)}

    def delete(self, run_id: str) -> None:
        """Remove a run, its parts and their journals. One that is running is refused."""
        run_id = self.find(run_id)
        is_part = runs.c.run_id.startswith(run_id + PART, autoescape=True)
        with self._alone(run_id), self.database.writing() as connection:
            connection.execute(sa.delete(runs).where((runs.c.run_id == run_id) | is_part))

    @contextmanager
    def open(self, run_id: str) -> Iterator[Journal]:
        with ExitStack() as stack:
            # A store that cannot take a lock cannot take an entry, and the first one says so.
            with suppress(StoreFault):
                stack.enter_context(self._alone(run_id))
            yield StoredJournal(self, run_id)

    @contextmanager
    def _alone(self, run_id: str) -> Iterator[None]:
        with self.database.lock(f"run {run_id}") as held:
            if not held:
                raise InputError(f"Run {run_id} is still running. Wait for it, or stop it first.")
            yield


@dataclass
class StoredJournal:
    store: Store
    run_id: str

    def entries(self) -> Mapping[str, str]:
        return self.store.entries(self.run_id)

    def write(self, key: str, entry: str) -> None:
        this = (entries.c.run_id == self.run_id) & (entries.c.key == key)
        with self._writing() as connection:
            if not connection.execute(sa.update(entries).where(this), {"entry": entry}).rowcount:
                row = {"run_id": self.run_id, "key": key, "entry": entry}
                connection.execute(sa.insert(entries), row)

    def keep(self, result: ProgramResult) -> None:
        summary = result.model_dump(include={"name", "stop_reason", "best_score", "max_score"})
        row = summary | {"result": keys.redact(result.model_dump_json())}
        with self._writing() as connection:
            connection.execute(sa.update(runs).where(runs.c.run_id == self.run_id), row)

    def kept(self) -> ProgramResult | None:
        query = sa.select(runs.c.result).where(runs.c.run_id == self.run_id)
        with self.store.database.reading() as connection:
            kept = connection.scalar(query)
        return ProgramResult.model_validate_json(kept) if kept else None

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        """A run appears with its first entry, so that one refused at the start leaves nothing."""
        with self.store.database.writing() as connection:
            if not connection.scalar(sa.select(runs.c.run_id).where(runs.c.run_id == self.run_id)):
                connection.execute(sa.insert(runs), {"run_id": self.run_id, "started": time.time()})
            yield connection
