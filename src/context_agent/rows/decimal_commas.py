"""Decides whether the comma in a table's 1,234 separates thousands or decimals."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from .._support.errors import InputError
from ..checks.numbers import quantity, with_decimal_point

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

    def has_decimal_comma(self, cell: str, where: str) -> bool:
        """Whether this is a 1,234 or a 1.234 whose table shows that decimals have commas.

        Any other number speaks for itself. Raises `InputError` if the table leaves it open.
        """
        digits = _digits(cell)
        unclear = _EITHER_WAY.fullmatch(digits)
        if not unclear or not (self.semicolons or self.shown == {","}):
            return False
        if len(self.shown) != 1 or not self.semicolons:
            whole, rest = digits.split(unclear[1])
            raise InputError(
                f"{where}: {digits} is ambiguous, as this table may have decimal commas. "
                f"Write {whole}{rest} for thousands, or {digits}0 for a decimal."
            )
        return self.shown == {","}

    def with_point(self, cell: str, where: str) -> str:
        """A setting, such as a tolerance, with a decimal point. It is not for labels."""
        shows_comma = _decimal_mark(_digits(cell)) == ","
        if shows_comma or self.has_decimal_comma(cell, where):
            return with_decimal_point(cell)
        return cell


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
