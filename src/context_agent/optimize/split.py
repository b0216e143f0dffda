"""Which rows teach, which choose among the candidates, and which are kept for the end."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._support.errors import InputError
from ..core.optimization import Part
from .cases import Case

SEED = 0
VALIDATIONS = 6
"""The budget must pay for this many passes over the validation rows, or fewer rows are used."""


@dataclass(frozen=True)
class Split:
    """Rows by their id. The proposer may see the training rows, and no others."""

    training: dict[str, Case]
    validation: dict[str, Case]
    test: dict[str, Case]
    notes: tuple[str, ...] = ()
    """What was assumed or left out."""

    @cached_property
    def rows(self) -> dict[str, Case]:
        return self.training | self.validation | self.test

    @cached_property
    def required(self) -> list[str]:
        return [id for id, case in self.rows.items() if case.required]

    def part_of(self, id: str) -> Part:
        return "test" if id in self.test else "validation" if id in self.validation else "training"


def split(
    rows: Sequence[Case],
    validation: Sequence[Case],
    test: Sequence[Case],
    rollouts: int,
    filled: Sequence[str] = (),
) -> Split:
    """The same rows always give the same split. `filled` are the columns that the target sees."""
    if any(case.required for case in test):
        raise InputError("A test row cannot be required, since test rows choose nothing.")
    notes: list[str] = []
    seen: set[tuple[str, ...]] = set()

    def distinct(name: str, cases: Sequence[Case]) -> dict[str, Case]:
        kept, repeats = {}, []
        for number, case in enumerate(cases, 1):
            inputs = case.question, *(case.columns.get(column, "") for column in filled)
            asked = tuple(" ".join(text.casefold().split()) for text in inputs)
            if asked not in seen:
                kept[f"{name} {number}"] = case
            elif case.required:
                raise InputError(f"{name.capitalize()} {number} is required, and is there twice.")
            else:
                repeats.append(f"{name} {number}")
            seen.add(asked)
        if repeats:
            more = f" and {len(repeats) - 1:,} more" * (len(repeats) > 1)
            notes.append(f"Left out, for asking what another row asks: {repeats[0]}{more}.")
        return kept

    # In this order, so that a row which is held out is taken from the tables that could leak it.
    held_out, choosing = distinct("test", test), distinct("validation", validation)
    training, most = distinct("row", rows), rollouts // VALIDATIONS
    if not validation:
        choosing = _spread(training, min(len(training) // 2, most))
        training = {id: case for id, case in training.items() if id not in choosing}
        notes.append(
            f"The rows were split by a fixed seed: {len(training):,} to learn from, "
            f"and {len(choosing):,} to validate on."
        )
    elif len(choosing) > most:
        notes.append(
            f"Of the {len(choosing):,} validation rows, {most:,} were drawn by a fixed seed, "
            f"since {rollouts:,} rollouts cannot pay for more."
        )
        choosing = _spread(choosing, most) | {id: c for id, c in choosing.items() if c.required}
    if not training or not choosing:
        raise InputError(
            "There are too few different rows: it takes one to learn from, and another, "
            "which is not required, to validate on."
        )
    return Split(_shuffled(training), _shuffled(choosing), held_out, tuple(notes))


def _spread(rows: Mapping[str, Case], count: int) -> dict[str, Case]:
    """So many of the rows that are not required, with each label in about its share."""
    free = [id for id, case in _shuffled(rows).items() if not case.required]
    free.sort(key=lambda id: rows[id].answer or "")
    count = min(count, len(free))
    drawn = (free[(2 * n + 1) * len(free) // (2 * count)] for n in range(count))
    return {id: rows[id] for id in drawn}


def _shuffled(rows: Mapping[str, Case]) -> dict[str, Case]:
    return {id: rows[id] for id in random.Random(SEED).sample(list(rows), len(rows))}
