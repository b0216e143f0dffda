"""A table's rows, read as they are needed. A bad row is one error, and the rest go on."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from ..errors import InputError
from ..files.tables import (
    _JSON_START,
    HEADER_WITHIN_LINES,
    Record,
    _find_header,
    _json_row,
    _refuse_repeats,
    column_key,
    read_table,
)
from ..files.text import decode

LONGEST_LINE = 20_000_000
_SAMPLE_BYTES = 65_536
_UNDECODED = re.compile("[\udc80-\udcff]")


class BadRow(NamedTuple):
    line: int
    problem: str


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[Record | BadRow]:
    """Raises `InputError` for a table that cannot be read, or that lacks one of the columns."""
    try:
        with path.open(encoding=_encoding(path), errors="surrogateescape") as file:
            lines = _lines(path, file)
            head = list(islice(lines, HEADER_WITHIN_LINES))
            head[0] = head[0].removeprefix("\ufeff")
            first = next((line.strip() for line in head if line.strip()), "")
            is_whole = first.endswith("}") or (path.suffix == ".jsonl" and first != "{")
            if first.startswith("{") and is_whole:
                yield from _json_lines(path, chain(head, lines), columns)
            elif _JSON_START.match("".join(head)) or path.suffix.lower() == ".json":
                yield from read_table(path, [columns]).records  # It has no lines to read it by.
            else:
                yield from _separated(path, head, lines, columns)
    except UnicodeError:
        raise InputError(f"{path} breaks off in the middle of a character.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _encoding(path: Path) -> str:
    """By the first lines, and then by those that can tell: an accent may come anywhere."""
    with path.open(encoding="latin_1", newline="") as file:  # A character for each byte.
        sample = file.read(_SAMPLE_BYTES)
        if "\0" not in sample:  # It is not UTF-16.
            sample += file.readline(LONGEST_LINE)
            enough = len(sample) + _SAMPLE_BYTES
            while len(sample) < enough and (line := file.readline(LONGEST_LINE)):
                sample += "" if line.isascii() else line
        else:
            sample = sample[: sample.rfind("\0") // 2 * 2 + 2]
    return decode(sample.encode("latin_1"), str(path), 2 * LONGEST_LINE).encoding


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InputError(f"{path} has a line of over {LONGEST_LINE:,} characters.")
        yield line


def _json_lines(
    path: Path, lines: Iterator[str], columns: Sequence[str]
) -> Iterator[Record | BadRow]:
    for number, line in enumerate(lines, 1):
        if not (row := line.strip().removeprefix("\ufeff").removesuffix(",")):
            continue
        where = f"{path}, line {number}"
        try:
            _refuse_undecoded(row, where)
            cells, end = _json_row(row, 0, where)
            if end < len(row):
                raise InputError(f"{where}: more follows the row. Put each on a line of its own.")
            record = Record(number, {column_key(name): cell for name, cell in cells.items()})
            if lacking := [name for name in columns if column_key(name) not in record.cells]:
                found = ", ".join(repr(name[:40]) for name in islice(cells, 20)) or "none"
                raise InputError(f"{where}: the row has no {lacking[0]!r}. Found: {found}.")
        except InputError as error:
            yield BadRow(number, str(error))
        else:
            yield record


def _separated(
    path: Path, head: list[str], rest: Iterator[str], columns: Sequence[str]
) -> Iterator[Record | BadRow]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    start, separator = _find_header(path, head, [columns])
    reader = csv.reader(
        chain(head[start:], rest),
        delimiter=separator,
        skipinitialspace=separator != " ",
        strict=True,
    )
    names: list[str] = []
    while True:
        line = start + reader.line_num + 1
        where = f"{path}, line {line}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            problem = (
                f"{where}: a cell opens with a double quote, but does not end with one, and the "
                f"row runs on to line {start + reader.line_num}. "
                'Put quotes around the whole cell, and write a quote inside it as "".'
            )
            if not names:
                raise InputError(problem) from None
            yield BadRow(line, problem)
            continue
        if not names:
            _refuse_repeats(names := cells, where)
        elif cells != names and "".join(cells).strip(" \t\n:-" if separator == "|" else None):
            try:
                yield Record(line, _by_column(names, cells, where))
            except InputError as error:
                yield BadRow(line, str(error))


def _by_column(names: list[str], cells: list[str], where: str) -> dict[str, str]:
    keys = [column_key(name) for name in names]
    width = max(at for at, key in enumerate(keys, 1) if key)
    _refuse_undecoded("".join(cells), where)
    if "".join(cells[width:]).strip():
        raise InputError(
            f"{where}: the row has more cells than the header's {width}. "
            "Put double quotes around a cell that holds the separator."
        )
    return dict(zip(keys, cells, strict=False))


def _refuse_undecoded(text: str, where: str) -> None:
    if _UNDECODED.search(text):
        raise InputError(f"{where}: the row is in another encoding. Save the table as UTF-8.")
