"""A batch in the store: where it stands, and what came of each item.

A transaction may run twice, if the database restarts before it answers. Each one here changes
nothing the second time.
"""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from .._support import keys
from .._support.errors import RunPaused
from .._support.frozen import Frozen
from ..core.state import StopReason, Usage
from ..engine.policy import Input
from ..store import Store
from ..store.tables import batches, handouts, items, runs
from ..store.text import Text
from .item import Item
from .spec import BatchSpec, digest

T = TypeVar("T")

PAGE = 500
TERMS = "terms"

BATCH = sa.bindparam("id", type_=Text)
_STANDING = sa.select(batches.c.standing).where(batches.c.run_id == BATCH)
_LOCKED_STANDING = _STANDING.with_for_update(key_share=True)
_SET_STANDING = sa.update(batches).where(batches.c.run_id == BATCH)
_SET_ITEM = sa.update(items).where(
    items.c.batch == BATCH, items.c.sitting == sa.bindparam("now"), items.c.key == sa.bindparam("k")
)
_SETTLE_ITEM = _SET_ITEM.where(~items.c.is_settled).values(is_settled=True)


class BatchState(BaseModel):
    """What every process of a batch shares. It is changed under its row's lock."""

    sitting: int = 0
    """Each start of the batch is a sitting. The work of an earlier one ends by itself."""
    stop_reason: StopReason | None = None
    error: str | None = None
    settled: int = 0
    """The items that this sitting has dealt with."""
    settled_for: Usage = Usage()
    """What those took. Unlike `spent`, it has nothing of the items that are under way."""
    faults: int = 0
    """The items that ended in a fault since a model last answered."""
    was_answered: bool = False
    spent: Usage = Usage()
    counted: Usage = Usage()
    """Against the budget: also the whole hold of each call that may have been billed."""
    began: float = 0
    """The clock's time, had the budget's seconds been spent in one go."""
    next_call: float = 0

    def stop(self, reason: StopReason, error: str | None) -> None:
        if self.stop_reason is None:
            self.stop_reason, self.error = reason, error


class ItemInput(Frozen):
    """An input that has been read."""

    name: str
    given: Input
    left_out: str = ""


class Stopped(RunPaused):
    """The batch was stopped, started again or deleted."""


@dataclass(frozen=True)
class BatchRecords:
    store: Store
    id: str
    sitting: int

    @classmethod
    def begin(cls, store: Store, id: str) -> Self:
        """Start a sitting. The batch's run must be in the store."""
        book = cls(store, id, secrets.randbits(48))

        def begin(connection: sa.Connection) -> None:
            stored = connection.scalar(_LOCKED_STANDING, {"id": id})
            last = BatchState.model_validate_json(stored or "{}")
            kept = last.model_dump(include={"spent", "counted", "was_answered", "next_call"})
            standing = BatchState(
                sitting=book.sitting, began=time.time() - last.spent.seconds, **kept
            ).model_dump_json()
            row = store.database.insert(batches).values(run_id=id, standing=standing)
            connection.execute(
                row.on_conflict_do_update(index_elements=["run_id"], set_={"standing": standing})
            )
            connection.execute(sa.delete(handouts).where(handouts.c.batch == id))
            connection.execute(sa.update(runs).where(runs.c.run_id == id), {"started": time.time()})

        store.database.write(begin)
        return book

    @classmethod
    def latest(cls, store: Store, id: str) -> Self | None:
        standing = cls(store, id, 0)._standing()
        return cls(store, id, standing.sitting) if standing else None

    def terms(self) -> BatchSpec | None:
        entry = self.store.entries(self.id, TERMS).get(TERMS)
        return BatchSpec.model_validate_json(entry) if entry else None

    def standing(self) -> BatchState:
        return self._standing() or BatchState(stop_reason="interrupted", error="It was deleted.")

    def change(self, work: Callable[[sa.Connection, BatchState], T]) -> T:
        """One transaction, which no other change of this batch runs beside. Raises `Stopped`."""

        def change(connection: sa.Connection) -> T:
            if not (before := connection.scalar(_LOCKED_STANDING, {"id": self.id})):
                raise Stopped("The batch was deleted.")
            standing = BatchState.model_validate_json(before)
            done = work(connection, standing)
            if (after := standing.model_dump_json()) != before:
                connection.execute(_SET_STANDING, {"id": self.id, "standing": after})
            return done

        return self.store.database.write(change)

    def is_over(self, standing: BatchState) -> bool:
        return standing.stop_reason is not None or standing.sitting != self.sitting

    def stop(self, reason: StopReason, error: str | None = None) -> BatchState:
        """Calls in flight finish, and no more start. The first reason stays."""

        def stop(_: sa.Connection, standing: BatchState) -> BatchState:
            if standing.sitting == self.sitting:
                standing.stop(reason, error and keys.redact(error))
                _wind_clock(standing)
            return standing

        return self.change(stop)

    def complete(self) -> None:
        """Whatever stopped it came after the last item."""

        def complete(_: sa.Connection, standing: BatchState) -> None:
            standing.stop_reason, standing.error = "completed", None
            _wind_clock(standing)

        self.change(complete)

    def enlist(self, first: int, listed: Sequence[Item]) -> None:
        """Make these the sitting's items from number `first` on."""
        rows = [
            {
                "batch": self.id,
                "key": digest(item.name),
                "sitting": self.sitting,
                "number": number,
                "is_settled": item.is_scored,
                "item": keys.redact(item.model_dump_json()),
            }
            for number, item in enumerate(listed, first)
        ]
        insert = self.store.database.insert(items)
        changes = {name: insert.excluded[name] for name in rows[0].keys() - {"batch", "key"}}
        upsert = insert.on_conflict_do_update(index_elements=["batch", "key"], set_=changes)
        self.store.database.write(lambda c: c.execute(upsert, rows))

    def settle(self, item: Item, then: Callable[[BatchState], None] | None = None) -> BatchState:
        """Record what came of an item in this sitting."""
        row = self._row(item)

        def settle(connection: sa.Connection, standing: BatchState) -> BatchState:
            if standing.sitting == self.sitting and connection.execute(_SETTLE_ITEM, row).rowcount:
                standing.settled += 1
                standing.settled_for += item.usage
                _wind_clock(standing)
                if then:
                    then(standing)
            return standing

        return self.change(settle)

    def amend(self, item: Item) -> None:
        self.store.database.write(lambda c: c.execute(_SET_ITEM, self._row(item)))

    def named(self, names: Sequence[str]) -> list[Item | None]:
        """The items of any sitting that have these names."""
        wanted = [digest(name) for name in names]
        query = sa.select(items.c.key, items.c.item).where(
            items.c.batch == self.id, items.c.key.in_(wanted)
        )
        rows = self.store.database.read(lambda c: c.execute(query).all())
        found = {row.key: Item.model_validate_json(row.item) for row in rows}
        return [found.get(key) for key in wanted]

    def items(self) -> Iterator[Item]:
        """The sitting's, in the order of the inputs."""
        query = sa.select(items.c.item).order_by(items.c.number)
        query = query.where(items.c.batch == self.id, items.c.sitting == self.sitting)
        first = 0
        while page := self._all(query.where(items.c.number.between(first, first + PAGE - 1))):
            yield from map(Item.model_validate_json, page)
            first += PAGE

    def hand_out(self, first: int, texts: Sequence[ItemInput]) -> None:
        rows = [
            {"batch": self.id, "number": number, "handout": keys.redact(text.model_dump_json())}
            for number, text in enumerate(texts, first)
        ]
        insert = self.store.database.insert(handouts).on_conflict_do_nothing()
        self.store.database.write(lambda c: c.execute(insert, rows))

    def handout(self, number: int) -> ItemInput | None:
        this = (handouts.c.batch == self.id) & (handouts.c.number == number)
        found = self._all(sa.select(handouts.c.handout).where(this))
        return ItemInput.model_validate_json(found[0]) if found else None

    def take_back_handouts(self) -> None:
        statement = sa.delete(handouts).where(handouts.c.batch == self.id)
        self.store.database.write(lambda c: c.execute(statement))

    def _standing(self) -> BatchState | None:
        stored = self.store.database.read(lambda c: c.scalar(_STANDING, {"id": self.id}))
        return BatchState.model_validate_json(stored) if stored else None

    def _all(self, query: sa.Select[str]) -> Sequence[str]:
        return self.store.database.read(lambda c: c.scalars(query).all())

    def _row(self, item: Item) -> dict[str, object]:
        stored = keys.redact(item.model_dump_json())
        return {"id": self.id, "now": self.sitting, "k": digest(item.name), "item": stored}


def _wind_clock(standing: BatchState) -> None:
    seconds = round(time.time() - standing.began, 3)
    standing.spent = standing.spent.model_copy(update={"seconds": seconds})
