"""Finds validation rows that are training rows too, and so flatter a score."""

from collections.abc import Sequence

from .._support.notices import notify
from .reading import Row


def warn_of_overlap(training: Sequence[Row], validation: Sequence[Row]) -> None:
    seen = set(map(_question, training))
    if shared := [n for n, row in enumerate(validation, 1) if _question(row) in seen]:
        notify(
            f"{len(shared):,} of {len(validation):,} validation rows are also training rows "
            f"(the first is row {shared[0]}), so the validation score may be too high."
        )


def _question(row: Row) -> str:
    return " ".join(row.question.casefold().split())
