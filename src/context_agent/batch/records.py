"""Reading and writing a batch's state and its items' results in the store.

A transaction may run twice, if the database restarts before it answers. Each one here changes
nothing the second time. The tables keep their released names: `standing` is the state, `sitting`
the start id, and `handouts` the inputs for workers.
"""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from .._support import keys
from .._support.errors import RunPaused
from .._support.frozen import Frozen
from .._support.problems import Problem
from ..core.state import StopReason, Usage
from ..engine.policy import Input
from ..store import Store
from ..store.tables import batches, handouts, items, runs
from ..store.text import Text
from .item import Item, storable
from .spec import BatchSpec, digest

T = TypeVar("T")

PAGE = 500
SPEC = "terms"

BATCH = sa.bindparam("id", type_=Text)
_STATE = sa.select(batches.c.standing).where(batches.c.run_id == BATCH)
_LOCKED_STATE = _STATE.with_for_update(key_share=True)
_SET_STATE = sa.update(batches).where(batches.c.run_id == BATCH)
_SET_ITEM = sa.update(items).where(
    items.c.batch == BATCH, items.c.sitting == sa.bindparam("now"), items.c.key == sa.bindparam("k")
)
_SETTLE_ITEM = _SET_ITEM.where(~items.c.is_settled).values(is_settled=True)


class BatchState(BaseModel):
    """What every process of a batch shares. It is changed under its row's lock."""

    model_config = ConfigDict(serialize_by_alias=True)

    start_id: int = Field(default=0, alias="sitting")
    """New each time the batch is started. Work that has an older one stops."""
    stop_reason: StopReason | None = None
    error: str | None = None
    problem: Problem | None = None
    """`error` as data. A batch that an older release stopped has none."""
    settled: int = 0
    """How many items have ended since this start."""
    settled_for: Usage = Usage()
    """What those items spent. `spent` also includes the items that are under way."""
    faults: int = 0
    """The items that ended in a fault since a model last answered."""
    was_answered: bool = False
    spent: Usage = Usage()
    counted: Usage = Usage()
    """What counts against the budget: `spent`, plus reservations that may have been billed."""
    began: float = 0
    """When the batch would have begun had it never paused, as a Unix time."""
    next_call: float = 0
    """The earliest time of a worker's next call, under the rate limit."""

    def stop(self, reason: StopReason, problem: Problem | None) -> None:
        if self.stop_reason is None:
            if problem:
                self.problem = storable(problem)
                self.error = str(self.problem)
            self.stop_reason = reason


class ItemInput(Frozen):
    """An input that has been read, as a worker gets it."""

    name: str
    given: Input
    left_out: str = ""


class Stopped(RunPaused):
    """The batch was stopped, started again or deleted."""

    stop_reason = "interrupted"


@dataclass(frozen=True)
class BatchRecords:
    """One batch's rows in the store, as one start of it sees them."""

    store: Store
    id: str
    start_id: int

    @classmethod
    def begin(cls, store: Store, id: str) -> Self:
        """Start the batch under a new start id. Its run must be in the store."""
        records = cls(store, id, secrets.randbits(48))

        def begin(connection: sa.Connection) -> None:
            stored = connection.scalar(_LOCKED_STATE, {"id": id})
            last = BatchState.model_validate_json(stored or "{}")
            kept = last.model_dump(include={"spent", "counted", "was_answered", "next_call"})
            state = BatchState(
                sitting=records.start_id, began=time.time() - last.spent.seconds, **kept
            ).model_dump_json()
            row = store.database.insert(batches).values(run_id=id, standing=state)
            connection.execute(
                row.on_conflict_do_update(index_elements=["run_id"], set_={"standing": state})
            )
            connection.execute(sa.delete(handouts).where(handouts.c.batch == id))
            connection.execute(sa.update(runs).where(runs.c.run_id == id), {"started": time.time()})

        store.database.write(begin)
        return records

    @classmethod
    def latest(cls, store: Store, id: str) -> Self | None:
        state = cls(store, id, 0)._stored_state()
        return cls(store, id, state.start_id) if state else None

    def spec(self) -> BatchSpec | None:
        entry = self.store.entries(self.id, SPEC).get(SPEC)
        return BatchSpec.model_validate_json(entry) if entry else None

    def state(self) -> BatchState:
        return self._stored_state() or BatchState(
            stop_reason="interrupted", error="It was deleted."
        )

    def change(self, work: Callable[[sa.Connection, BatchState], T]) -> T:
        """One transaction, which no other change of this batch runs beside. Raises `Stopped`."""

        def change(connection: sa.Connection) -> T:
            if not (before := connection.scalar(_LOCKED_STATE, {"id": self.id})):
                raise Stopped("The batch was deleted.")
            state = BatchState.model_validate_json(before)
            done = work(connection, state)
            if (after := state.model_dump_json()) != before:
                connection.execute(_SET_STATE, {"id": self.id, "standing": after})
            return done

        return self.store.database.write(change)

    def is_over(self, state: BatchState) -> bool:
        return state.stop_reason is not None or state.start_id != self.start_id

    def stop(self, reason: StopReason, problem: Problem | None = None) -> BatchState:
        """Stop the batch. Calls in flight finish, and no more start. The first reason stays."""

        def stop(_: sa.Connection, state: BatchState) -> BatchState:
            if state.start_id == self.start_id:
                state.stop(reason, problem)
                _update_seconds(state)
            return state

        return self.change(stop)

    def complete(self) -> None:
        """Mark the batch completed, even if something stopped it after its last item."""

        def complete(_: sa.Connection, state: BatchState) -> None:
            state.stop_reason, state.error, state.problem = "completed", None, None
            _update_seconds(state)

        self.change(complete)

    def put_items(self, first: int, listed: Sequence[Item]) -> None:
        """Record these as this start's items, numbered from `first`."""
        rows = [
            {
                "batch": self.id,
                "key": digest(item.name),
                "sitting": self.start_id,
                "number": number,
                "is_settled": item.is_scored,
                "item": _stored(item),
            }
            for number, item in enumerate(listed, first)
        ]
        insert = self.store.database.insert(items)
        changes = {name: insert.excluded[name] for name in rows[0].keys() - {"batch", "key"}}
        upsert = insert.on_conflict_do_update(index_elements=["batch", "key"], set_=changes)
        self.store.database.write(lambda c: c.execute(upsert, rows))

    def settle(self, item: Item, then: Callable[[BatchState], None] | None = None) -> BatchState:
        """Record an item's result, once. `then` changes the state in the same transaction."""
        row = self._row(item)

        def settle(connection: sa.Connection, state: BatchState) -> BatchState:
            if state.start_id == self.start_id and connection.execute(_SETTLE_ITEM, row).rowcount:
                state.settled += 1
                state.settled_for += item.usage
                _update_seconds(state)
                if then:
                    then(state)
            return state

        return self.change(settle)

    def update_item(self, item: Item) -> None:
        self.store.database.write(lambda c: c.execute(_SET_ITEM, self._row(item)))

    def named(self, names: Sequence[str]) -> list[Item | None]:
        """The items with these names, from this start or an earlier one."""
        wanted = [digest(name) for name in names]
        query = sa.select(items.c.key, items.c.item).where(
            items.c.batch == self.id, items.c.key.in_(wanted)
        )
        rows = self.store.database.read(lambda c: c.execute(query).all())
        found = {row.key: Item.model_validate_json(row.item) for row in rows}
        return [found.get(key) for key in wanted]

    def items(self) -> Iterator[Item]:
        """This start's items, in the order of the inputs."""
        query = sa.select(items.c.item).order_by(items.c.number)
        query = query.where(items.c.batch == self.id, items.c.sitting == self.start_id)
        first = 0
        while page := self._all(query.where(items.c.number.between(first, first + PAGE - 1))):
            yield from map(Item.model_validate_json, page)
            first += PAGE

    def put_inputs(self, first: int, texts: Sequence[ItemInput]) -> None:
        rows = [
            {"batch": self.id, "number": number, "handout": keys.redact(text.model_dump_json())}
            for number, text in enumerate(texts, first)
        ]
        insert = self.store.database.insert(handouts).on_conflict_do_nothing()
        self.store.database.write(lambda c: c.execute(insert, rows))

    def item_input(self, number: int) -> ItemInput | None:
        this = (handouts.c.batch == self.id) & (handouts.c.number == number)
        found = self._all(sa.select(handouts.c.handout).where(this))
        return ItemInput.model_validate_json(found[0]) if found else None

    def delete_inputs(self) -> None:
        statement = sa.delete(handouts).where(handouts.c.batch == self.id)
        self.store.database.write(lambda c: c.execute(statement))

    def _stored_state(self) -> BatchState | None:
        stored = self.store.database.read(lambda c: c.scalar(_STATE, {"id": self.id}))
        return BatchState.model_validate_json(stored) if stored else None

    def _all(self, query: sa.Select[str]) -> Sequence[str]:
        return self.store.database.read(lambda c: c.scalars(query).all())

    def _row(self, item: Item) -> dict[str, object]:
        return {"id": self.id, "now": self.start_id, "k": digest(item.name), "item": _stored(item)}


class _ItemWithProblem(Item):
    """An item as it is stored, with the `problem` that reports leave out."""

    problem: Problem | None = None


def _stored(item: Item) -> str:
    whole = _ItemWithProblem(**dict(item)) if item.problem else item
    return keys.redact(whole.model_dump_json())


def _update_seconds(state: BatchState) -> None:
    seconds = round(time.time() - state.began, 3)
    state.spent = state.spent.model_copy(update={"seconds": seconds})
