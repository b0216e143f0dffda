"""A person's table: CSV or TSV as spreadsheets save them, an Excel workbook, JSON or JSONL."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Literal, TypeVar

from .._support.errors import InputError
from .._support.notices import notify
from . import workbook
from .columns import column_key, listed, refuse_repeats
from .json_rows import json_rows
from .text import decode, read_bytes

MAX_BYTES = 200_000_000
HEADER_WITHIN_LINES = 100
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt(?:summe)?|totaa?le?|suma|итого|合[计計])\s*:?",
    re.IGNORECASE,
)

_Wanted = Sequence[Sequence[str]]
_Row = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    """Where it starts in the file, counted from 1 in `unit`s. No other record has the same."""
    cells: Mapping[str, str]
    """By `column_key`."""
    unit: Literal["line", "row"] = "line"
    """Rows are counted in a workbook, and in JSON whose rows share a line."""

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}"

    def get(self, name: str) -> str:
        """The cell in this column, or "" if there is none."""
        return self.cells.get(column_key(name), "")


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    problem: str


_RowT = TypeVar("_RowT", bound=Record | BadRow)


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    """The first of the wanted sets that the table has."""
    header: tuple[str, ...]
    """Every column's name, as written."""
    records: list[Record]
    separator: str | None = None
    """`None` for JSON and workbooks. A semicolon hints that numbers have decimal commas."""


def read_table(path: Path, wanted: _Wanted) -> Table:
    """Read a table of up to 200 MB that has one of the `wanted` sets of columns.

    The content decides the format. The header is the first row, within 100 lines, that has such a
    set. Blank rows are left out, so there may be no records. A bad row raises `InputError`.
    """
    data = read_bytes(path, MAX_BYTES)
    if data.startswith(workbook.SIGNATURES):
        table = _workbook_table(path, data, wanted)
    else:
        text = decode(data, str(path), MAX_BYTES).text
        is_json = JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson")
        table = (_json_table if is_json else _separated_table)(path, text, wanted)
    return replace(table, records=list(noting_totals(path, table.records)))


def noting_totals(path: Path, rows: Iterable[_RowT]) -> Iterator[_RowT]:
    """All the rows. After the last, the user is told of any that look like a spreadsheet's sum."""
    totals = []
    for row in rows:
        if isinstance(row, Record):
            first = next(filter(None, map(str.strip, row.cells.values())), "")
            if _TOTAL.fullmatch(first):
                totals.append(f"{row.place}: {first!r}")
        yield row
    if totals:
        more = f" (and {len(totals) - 1:,} more)" if totals[1:] else ""
        notify(
            f"{path}, {totals[0]}{more} looks like a row of totals. "
            "It is read like any other row, so remove it if it is one."
        )


def _matching(names: Iterable[str], wanted: _Wanted) -> tuple[str, ...]:
    keys = set(map(column_key, names))
    return next((tuple(each) for each in wanted if keys.issuperset(map(column_key, each))), ())


def _missing_columns(path: Path, found: Sequence[str], wanted: _Wanted) -> InputError:
    needed = ", or ".join(" and ".join(map(repr, each)) for each in wanted)
    return InputError(f"{path} needs a header with the columns {needed}. Found: {listed(found)}.")


def _workbook_table(path: Path, data: bytes, wanted: _Wanted) -> Table:
    """From the first sheet that has the columns."""
    sheets = workbook.read_sheets(path, data, MAX_BYTES)
    for title, rows in sheets.items():
        for at, (number, names) in enumerate(rows[:HEADER_WITHIN_LINES]):
            if not (columns := _matching(names, wanted)):
                continue
            refuse_repeats(names, f"{path}, row {number}")
            if others := [other for other in sheets if other != title]:
                notify(f"{path}: the sheet {title!r} was read. Left out: {listed(others)}.")
            keys = [column_key(name) for name in names]
            records = [
                Record(line, _by_key(keys, cells), "row")
                for line, cells in rows[at + 1 :]
                if cells != names
            ]
            return Table(columns, tuple(filter(None, map(str.strip, names))), records)
    heads = (cells for rows in sheets.values() for _, cells in rows[:5])
    likeliest = max(([cell for cell in cells if cell] for cells in heads), key=len, default=[])
    raise _missing_columns(path, likeliest, wanted)


def _by_key(keys: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """A column with no name has the key "", if it holds anything."""
    pairs = zip_longest(keys, cells, fillvalue="")
    return {key: cell for key, cell in pairs if key or cell.strip()}


def _separated_table(path: Path, text: str, wanted: _Wanted) -> Table:
    # Not `splitlines`, which also splits at form feeds and other characters that cells may hold.
    lines = (line + "\n" for line in text.split("\n"))
    header, separator, rows = separated_rows(path, lines, wanted)
    records = []
    for row in rows:
        if isinstance(row, BadRow):
            raise InputError(row.problem)
        records.append(row)
    return Table(_matching(header, wanted), header, records, separator)


def separated_rows(
    path: Path, lines: Iterator[str], wanted: _Wanted
) -> tuple[tuple[str, ...], str, Iterator[Record | BadRow]]:
    """The header, the separator, and the rows, which take lines as they are needed."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    head = list(islice(lines, HEADER_WITHIN_LINES))
    start, separator = _find_header(path, head, wanted)
    rows = _rows(path, chain(head[start:], lines), start, separator)
    if any(line.startswith("```") for line in head[:start]):  # Pasted from a chat.
        rows = (row for row in rows if isinstance(row, BadRow) or row[1] != ["```"])
    if isinstance(first := next(rows), BadRow):
        raise InputError(first.problem)
    refuse_repeats(names := first[1], f"{path}, line {start + 1}")
    header = tuple(name.strip() for name in names if name.strip())
    return header, separator, _records(path, rows, names, separator)


def _records(
    path: Path, rows: Iterator[_Row | BadRow], names: list[str], separator: str
) -> Iterator[Record | BadRow]:
    keys = [column_key(name) for name in names]
    width = max(at for at, key in enumerate(keys, 1) if key)
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        line, cells = row
        is_rule = separator == "|" and all(re.fullmatch(r"\s*(:?---+:?\s*)?", c) for c in cells)
        if "".join(cells[width:]).strip():
            yield BadRow(
                line,
                f"{path}, line {line}: the row has more cells than the header's {width}. "
                f"Put double quotes around a cell that holds {separator!r}, or name the column.",
            )
        elif cells != names and not is_rule and "".join(cells).strip():
            yield Record(line, _by_key(keys, cells))


def _find_header(path: Path, lines: list[str], wanted: _Wanted) -> tuple[int, str]:
    """The index of the header's line, and the separator."""
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    separators = declared[1] if declared and declared[1] != '"' else _SEPARATORS
    likeliest: list[str] = []
    for start in range(bool(declared), len(lines)):
        splits = {
            each: next(csv.reader(lines[start:], delimiter=each, skipinitialspace=each != " "))
            for each in separators
        }
        for separator, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
            if _matching(cells, wanted):
                # With one column there is nothing to separate, and a comma is part of the text.
                return start, separator if len(cells) > 1 else _NO_SEPARATOR
            if len(likeliest) < 2:  # One cell may be a title.
                named = [cell.strip() for cell in cells if cell.strip()]
                likeliest = max(likeliest, named, key=len)
    raise _missing_columns(path, likeliest, wanted)


def _rows(path: Path, lines: Iterator[str], start: int, separator: str) -> Iterator[_Row | BadRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while True:
        line = start + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield BadRow(
                line,
                f"{path}, line {line}: a cell opens with a double quote, but does not end with "
                f"one, and the row runs on to line {start + reader.line_num}. "
                'Put quotes around the whole cell, and write a quote inside it as "".',
            )


def _json_table(path: Path, text: str, wanted: _Wanted) -> Table:
    rows = list(json_rows(text, str(path)))
    if len(rows) == 1 and not _matching(rows[0][1], wanted):
        rows = _rows_under_a_key(path, rows[0][1], wanted) or rows
    header = {column_key(name): name for _, cells in rows for name in cells}
    if not (columns := _matching(header, wanted)):
        raise _missing_columns(path, [*header.values()], wanted)
    share_lines = len({line for line, _ in rows}) < len(rows)
    records = []
    for number, (line, cells) in enumerate(rows, 1):
        if "".join(cells.values()).strip():
            keyed = {column_key(name): cell for name, cell in cells.items()}
            records.append(Record(number, keyed, "row") if share_lines else Record(line, keyed))
    return Table(columns, (*header.values(),), records)


def _rows_under_a_key(
    path: Path, document: Mapping[str, str], wanted: _Wanted
) -> list[tuple[int, dict[str, str]]]:
    """The rows of a document such as `{"name": …, "examples": [{…}, {…}]}`, if it has any."""
    lists = {
        key: list(json_rows(value, f"{path}, under {key!r}"))
        for key, value in document.items()
        if value.startswith('[{"')
    }
    fitting = [key for key in lists if any(_matching(cells, wanted) for _, cells in lists[key])]
    if not fitting:
        return max(lists.values(), key=len, default=[])  # So that the error names their columns.
    if fitting[1:]:
        raise InputError(f"{path} has rows under {listed(fitting)}. Put each in a file of its own.")
    if others := [key for key in document if key not in fitting]:
        notify(f"{path}: the rows under {listed(fitting)} were read. Left out: {listed(others)}.")
    return lists[fitting[0]]
