"""A person's table: CSV or TSV as spreadsheets save them, JSONL, or a JSON array of objects."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from .._support.errors import InputError
from .text import read_text

MAX_BYTES = 200_000_000
HEADER_WITHIN_LINES = 100
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")

_Wanted = Sequence[Sequence[str]]
_Row = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    """Where it starts in the file, counted from 1."""
    cells: Mapping[str, str]
    """By `column_key`."""

    def get(self, name: str) -> str:
        """The cell in this column, or "" if there is none."""
        return self.cells.get(column_key(name), "")


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    problem: str


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    """The first of the wanted sets that the table has."""
    header: tuple[str, ...]
    """Every column's name, as written."""
    records: list[Record]
    separator: str | None = None
    """`None` for JSON. A semicolon hints that numbers have decimal commas."""


def column_key(name: str) -> str:
    """Equal for names that differ only in case and spacing, as `Case ID` and `case_id` do."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name.casefold())


def read_table(path: Path, wanted: _Wanted) -> Table:
    """Read a table of up to 200 MB that has one of the `wanted` sets of columns.

    The content decides the format. The header is the first row, within 100 lines, that has such a
    set. Blank rows are left out, so there may be no records. A bad row raises `InputError`.
    """
    text = read_text(path, MAX_BYTES).text
    if JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json_table(path, text, wanted)
    return _separated_table(path, text, wanted)


def _matching(names: Iterable[str], wanted: _Wanted) -> tuple[str, ...]:
    keys = set(map(column_key, names))
    return next((tuple(each) for each in wanted if keys.issuperset(map(column_key, each))), ())


def _missing_columns(path: Path, found: Sequence[str], wanted: _Wanted) -> InputError:
    needed = ", or ".join(" and ".join(map(repr, each)) for each in wanted)
    shown = ", ".join(repr(name[:40]) for name in found[:20]) or "none"
    return InputError(f"{path} needs a header with the columns {needed}. Found: {shown}.")


def _refuse_repeats(names: Iterable[str], where: str) -> None:
    by_key = [(column_key(name), name) for name in names]
    times = Counter(key for key, _ in by_key)
    for key, name in by_key:
        if key and times[key] > 1:
            raise InputError(f"{where}: the column {name!r} is there twice. Rename or remove one.")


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
    if isinstance(first := next(rows), BadRow):
        raise InputError(first.problem)
    _refuse_repeats(names := first[1], f"{path}, line {start + 1}")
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
            yield Record(line, dict(zip(keys, cells, strict=False)))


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


class _Number(str):
    """A JSON number as it was spelt: 1.10 may be a version, and a float would round an id."""


class _Object(tuple[tuple[str, object], ...]):
    """A JSON object's pairs, with any repeated key still there to be seen."""


_DECODER = json.JSONDecoder(
    parse_float=_Number, parse_int=_Number, parse_constant=lambda _: None, object_pairs_hook=_Object
)


def _json_table(path: Path, text: str, wanted: _Wanted) -> Table:
    records = list[Record]()
    header: dict[str, str] = {}
    array = re.fullmatch(r"\s*\[(.*)\]\s*", text, re.DOTALL)
    at, end = array.span(1) if array else (0, len(text))
    line, counted = 1, 0
    while (gap := _BETWEEN_OBJECTS.match(text, at, end)) and gap.end() < end:
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        cells, at = json_row(text, gap.end(), f"{path}, line {line}")
        header |= {column_key(name): name for name in cells}
        if "".join(cells.values()).strip():
            records.append(Record(line, {column_key(name): cell for name, cell in cells.items()}))
    if not (columns := _matching(header, wanted)):
        raise _missing_columns(path, [*header.values()], wanted)
    return Table(columns, (*header.values(),), records)


def json_row(text: str, start: int, where: str) -> tuple[dict[str, str], int]:
    """The cells of the object that starts here, and where it ends."""
    try:
        row, end = _DECODER.raw_decode(text, start)
        if not isinstance(row, _Object):
            raise InputError(f'{where}: a row must be a JSON object, such as {{"name": "value"}}.')
        _refuse_repeats((name for name, _ in row), where)
        cells = {name: _cell(value) for name, value in row}
        "".join([*cells, *cells.values()]).encode()
    except json.JSONDecodeError as error:
        raise InputError(f"{where}: the row is not valid JSON. {error}.") from None
    except RecursionError:
        raise InputError(f"{where}: the row is nested too deeply. Flatten it.") from None
    except UnicodeEncodeError:
        raise InputError(f"{where}: a \\u escape is half of a character. Remove it.") from None
    return cells, end


def _cell(value: object) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, str) else _as_json(value)


def _as_json(value: object) -> str:
    match value:
        case _Number():
            return value
        case _Object():
            return "{" + ", ".join(f"{_as_json(k)}: {_as_json(v)}" for k, v in value) + "}"
        case list():
            return "[" + ", ".join(map(_as_json, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
