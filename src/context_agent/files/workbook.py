"""The sheets of an Excel workbook, with each cell as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from .._support.errors import InputError
from .._support.notices import notify

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How an Office file starts: as a ZIP archive, or in the older or encrypted form."""
_MERGED_ROWS = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(?!\2")\d+)"')

Sheet = list[tuple[int, list[str]]]
"""The rows that are not blank, each with its number."""


def read_sheets(path: Path, data: bytes, max_bytes: int) -> dict[str, Sheet]:
    """The sheets that are not blank, by name, with the hidden ones last. Raises `InputError`."""
    import openpyxl  # Slow to import, and most tables are text.

    try:
        _inspect_archive(path, data, max_bytes)
        with warnings.catch_warnings(action="ignore"):  # About styles that it could not save.
            values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
            sheets = sorted(values.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
            read = {each.title: list(_rows(path, each, formulas[each.title])) for each in sheets}
    except InputError:
        raise
    except Exception:  # A damaged file raises whatever its ZIP or XML parser does.
        raise InputError(
            f"{path} is not an .xlsx workbook, or is damaged or has a password. "
            "Save the table as .xlsx or CSV."
        ) from None
    return {name: rows for name, rows in read.items() if rows}


def _inspect_archive(path: Path, data: bytes, max_bytes: int) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > max_bytes:
            raise InputError(f"{path} unpacks to over {max_bytes / 1e6:g} MB. Give a part of it.")
        for name in archive.namelist():
            if "worksheets/" in name and (merged := _MERGED_ROWS.search(archive.read(name))):
                notify(
                    f"{path} has cells that are merged across rows, such as {merged[1].decode()}. "
                    "Only the first of those rows has the value."
                )


def _rows(path: Path, values: Any, formulas: Any) -> Iterator[tuple[int, list[str]]]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # Some programs state too small a size, and rows would be lost.
    for number, (row, written) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        for cell, source in zip(row, written, strict=True):
            if source.data_type == "f" and cell.data_type == "n" and cell.value is None:
                raise InputError(
                    f"{path}: the formula in {values.title}!{source.coordinate} has no saved "
                    "result. Open the file in a spreadsheet, and save it."
                )
        cells = [_text(cell.value, cell.number_format or "") for cell in row]
        if "".join(cells).strip():
            yield number, cells


def _text(value: object, number_format: str) -> str:
    """A number keeps all its digits, and the per cent sign or leading zeros that it shows."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
            return f"{value * 100:.15g}%"
        case int() if re.fullmatch("0+", number_format):
            return f"{value:0{len(number_format)}}"
        case float():
            return f"{value:.15g}"  # A spreadsheet's precision: 0.1 + 0.2 is 0.3.
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return re.sub(r"(?:\r|_x000D_)\n?", "\n", str(value))
