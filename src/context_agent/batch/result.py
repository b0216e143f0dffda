"""A batch's totals, pass rates and worst items."""

import heapq
import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Self

from pydantic import PrivateAttr, computed_field

from .._support.frozen import Frozen
from ..core.state import ProgramResult, StopReason, Usage
from .item import Item
from .records import BatchRecords
from .spec import BatchSpec

WORST = 10
ERRORS = 20


class Rate(Frozen):
    """How many of the scored items pass a criterion."""

    name: str
    wording: str
    required: bool
    before: int | None
    """`None` unless drafts were improved."""
    after: int


class BatchResult(Frozen):
    """The summary of a batch. Its items are in the store, and are read as they are asked for."""

    run_id: str
    name: str
    stop_reason: StopReason
    """`completed` when every item was dealt with."""
    error: str | None = None
    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    """Items that could not be read, decided or written."""
    unfinished: int = 0
    criteria: tuple[Rate, ...] = ()
    """The one that fails most comes first."""
    worst: tuple[Item, ...] = ()
    first_errors: tuple[Item, ...] = ()
    usage: Usage = Usage()

    _records: BatchRecords = PrivateAttr()
    _spec: BatchSpec | None = PrivateAttr()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pass_rate(self) -> float:
        """Of all items, from 0 to 1."""
        return self.passed / self.total if self.total else 0

    @property
    def scored(self) -> int:
        return self.passed + self.failed

    @property
    def has_rows(self) -> bool:
        """Whether it wrote texts for the rows of a table."""
        return bool(self._spec and self._spec.has_rows and self._spec.program.max_cycles)

    def items(self) -> Iterator[Item]:
        """In the order of the inputs, until the batch is run again."""
        return _items(self._records, self._spec)

    def result_of(self, item: Item) -> ProgramResult | None:
        """The item's run, with its best text and its history, if it had one."""
        return self._records.store.result(item.run_id) if item.run_id else None

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a `.csv`, `.jsonl`, JUnit `.xml` or `.html` report. Raises `InputError`."""
        from .reports import write_report

        write_report(self, Path(path))

    @classmethod
    def of(cls, records: BatchRecords) -> Self:
        spec, state = records.spec(), records.state()
        statuses, before, after = Counter[str](), Counter[str](), Counter[str]()
        for item in _items(records, spec):
            statuses[item.status] += 1
            if item.is_scored:
                before.update(name for name, status in item.before.items() if status == "PASS")
                after.update(v.criterion for v in item.verdicts if v.status == "PASS")
        program = spec and spec.program
        improves = program and program.max_cycles and program.input_role == "draft"
        rates = [
            Rate(
                name=c.name,
                wording=c.wording,
                required=c.required,
                before=before[c.name] if improves else None,
                after=after[c.name],
            )
            for c in (program.criteria if program else ())
        ]
        required = {rate.name for rate in rates if rate.required}

        def badness(item: Item) -> tuple[int, int]:
            return sum(v.criterion in required for v in item.failures), len(item.failures)

        failing = (item for item in _items(records, spec) if item.status == "FAIL")
        erring = (item for item in _items(records, spec) if item.error)
        result = cls(
            run_id=records.id,
            name=program.name if program else "",
            stop_reason=state.stop_reason or "unfinished",
            error=state.error,
            total=statuses.total(),
            passed=statuses["PASS"],
            failed=statuses["FAIL"],
            errors=statuses["ERROR"],
            unfinished=statuses["UNFINISHED"],
            criteria=tuple(sorted(rates, key=lambda rate: rate.after)),
            worst=tuple(heapq.nlargest(WORST, failing, key=badness) if statuses["FAIL"] else ()),
            first_errors=tuple(islice(erring, ERRORS if statuses.keys() - {"PASS", "FAIL"} else 0)),
            usage=state.spent,
        )
        result._records, result._spec = records, spec
        return result


def _items(records: BatchRecords, spec: BatchSpec | None) -> Iterator[Item]:
    return (item.counting(spec.counted) if spec else item for item in records.items())
