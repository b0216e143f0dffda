"""The objects of a JSON array or of JSONL, with each value as the text of a cell."""

import json
import re
from collections.abc import Iterator

from .._support.errors import InputError
from .columns import refuse_repeats

_BETWEEN_OBJECTS = re.compile(r"[\s,]*")


class _Number(str):
    """A JSON number as it was spelt: 1.10 may be a version, and a float would round an id."""


class _Object(tuple[tuple[str, object], ...]):
    """A JSON object's pairs, with any repeated key still there to be seen."""


_DECODER = json.JSONDecoder(
    parse_float=_Number, parse_int=_Number, parse_constant=lambda _: None, object_pairs_hook=_Object
)


def json_rows(text: str, name: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The line that each object starts on, and its cells. Raises `InputError`."""
    array = re.fullmatch(r"\s*\[(.*)\]\s*", text, re.DOTALL)
    at, end = array.span(1) if array else (0, len(text))
    line, counted, number = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, at, end)) and gap.end() < end:
        breaks = text.count("\n", counted, gap.end())
        line, counted, number = line + breaks, gap.end(), number + 1
        place = f"line {line}" if breaks or number == 1 else f"row {number}"
        cells, at = json_row(text, gap.end(), f"{name}, {place}")
        yield line, cells


def json_row(text: str, start: int, where: str) -> tuple[dict[str, str], int]:
    """The cells of the object that starts here, and where it ends."""
    try:
        row, end = _DECODER.raw_decode(text, start)
        if not isinstance(row, _Object):
            raise InputError(f'{where}: a row must be a JSON object, such as {{"name": "value"}}.')
        refuse_repeats((name for name, _ in row), where)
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
