"""A table's rows, read as they are needed. A bad row is one error, and the rest go on."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from .._support.errors import InputError
from ..files import workbook
from ..files.columns import column_key, listed
from ..files.json_rows import json_row
from ..files.tables import (
    HEADER_WITHIN_LINES,
    JSON_START,
    BadRow,
    Record,
    noting_totals,
    read_table,
    separated_rows,
)
from ..files.text import encoding_of

LONGEST_LINE = 20_000_000
_SAMPLE_BYTES = 65_536
_UTF_16 = re.compile("\xff\xfe|\xfe\xff|.?\0", re.DOTALL)
_LIST_OF_OBJECTS = re.compile(r'":\s*\[\s*\{')
_UNDECODED = re.compile("[\udc80-\udcff]")
_OTHER_ENCODING = "the row is in another encoding. Save the table as UTF-8."


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[Record | BadRow]:
    """Raises `InputError` for a table that cannot be read, or that lacks one of the columns."""
    try:
        with path.open("rb") as file:
            is_workbook = file.read(4).startswith(workbook.SIGNATURES)
        yield from read_table(path, [columns]).records if is_workbook else _text_rows(path, columns)
    except UnicodeError:
        raise InputError(f"{path} breaks off in the middle of a character.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _text_rows(path: Path, columns: Sequence[str]) -> Iterator[Record | BadRow]:
    with path.open(encoding=_encoding(path), errors="surrogateescape") as file:
        lines = _lines(path, file)
        head = list(islice(lines, HEADER_WITHIN_LINES)) or [""]
        head[0] = head[0].removeprefix("\ufeff")
        if not (filled := [line.strip() for line in head if line.strip()]):
            raise InputError(f"{path} is empty. Give a file that holds some text.")
        first = filled[0]
        is_whole = first.endswith("}") or (path.suffix == ".jsonl" and first != "{")
        may_wrap_rows = len(filled) == 1 and _LIST_OF_OBJECTS.search(first)
        if first.startswith("{") and is_whole and not may_wrap_rows:
            yield from noting_totals(path, _json_lines(path, chain(head, lines), columns))
        elif JSON_START.match("".join(head)) or path.suffix.lower() == ".json":
            whole = read_table(path, [columns]).records  # Named alike however it is indented.
            yield from (Record(number, row.cells) for number, row in enumerate(whole, 1))
        else:
            *_, rows = separated_rows(path, chain(head, lines), [columns])
            yield from noting_totals(path, (_if_decoded(path, row) for row in rows))


def _encoding(path: Path) -> str:
    """By the first lines, and then by those that can tell: an accent may come anywhere."""
    with path.open(encoding="latin_1", newline="") as file:  # A character for each byte.
        sample = file.read(_SAMPLE_BYTES)
        if not _UTF_16.match(sample):
            sample += file.readline(LONGEST_LINE)
            enough = len(sample) + _SAMPLE_BYTES
            while len(sample) < enough and (line := file.readline(LONGEST_LINE)):
                sample += "" if line.isascii() else line
            sample = sample.replace("\0", "")  # One costs its row, and not the table.
        else:
            sample = sample[: sample.rfind("\0") // 2 * 2 + 2]
    return encoding_of(sample.encode("latin_1"), str(path))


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
            if _UNDECODED.search(row):
                raise InputError(f"{where}: {_OTHER_ENCODING}")
            cells, end = json_row(row, 0, where)
            if end < len(row):
                raise InputError(f"{where}: more follows the row. Put each on a line of its own.")
            record = Record(number, {column_key(name): cell for name, cell in cells.items()})
            if lacking := [name for name in columns if column_key(name) not in record.cells]:
                raise InputError(f"{where}: the row has no {lacking[0]!r}. Found: {listed(cells)}.")
        except InputError as error:
            yield BadRow(number, str(error))
        else:
            yield record


def _if_decoded(path: Path, row: Record | BadRow) -> Record | BadRow:
    if isinstance(row, Record) and any(map(_UNDECODED.search, row.cells.values())):
        return BadRow(row.line, f"{path}, line {row.line}: {_OTHER_ENCODING}")
    return row
