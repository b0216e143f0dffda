"""Decides whether the comma in a table's 1,234 separates thousands or decimals."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from .._support.errors import InputError
from ..checks.numbers import quantity

_DIGITS = re.compile(r"[.,]?\d(?:[\d.,'’\s]*\d)?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class DecimalMarks:
    """What a table reveals about how it writes decimals."""

    shown: frozenset[str]
    """The decimal marks of the table's numbers that can be read in only one way."""
    semicolons: bool
    """Whether semicolons separate the cells, as spreadsheets do where decimals have commas."""

    @classmethod
    def of(cls, cells: Iterable[str], separator: str | None) -> Self:
        marks = frozenset(_decimal_mark(_digits(cell)) for cell in cells) - {""}
        return cls(marks if separator else frozenset(), semicolons=separator == ";")

    def with_point(self, cell: str, where: str) -> str:
        """The cell with a decimal point for its decimal comma. Raises `InputError` if ambiguous."""
        digits = _digits(cell)
        mark = _decimal_mark(digits) if self.semicolons else ""
        if (unclear := _EITHER_WAY.fullmatch(digits)) and (self.semicolons or self.shown == {","}):
            if len(self.shown) != 1 or not self.semicolons:
                whole, rest = digits.split(unclear[1])
                raise InputError(
                    f"{where}: {digits} is ambiguous, as this table may have decimal commas. "
                    f"Write {whole}{rest} for thousands, or {digits}0 for a decimal."
                )
            [mark] = self.shown
        if mark != ",":
            return cell
        return cell.replace(digits, digits.replace(".", "").replace(",", "."), 1)


def _digits(cell: str) -> str:
    """The digits and marks of a cell that is a number, and "" for any other."""
    found = _DIGITS.search(cell) if quantity(cell) else None
    return found[0] if found else ""


def _decimal_mark(digits: str) -> str:
    marks: list[str] = re.findall("[.,]", digits)
    if not marks or _EITHER_WAY.fullmatch(digits):
        return ""
    if marks.count(marks[-1]) > 1:  # Only a thousands mark comes twice.
        return "," if marks[-1] == "." else "."
    return marks[-1]
