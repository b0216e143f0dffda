"""The fixed split of IFEval's prompts into a half for tuning and a half for reporting."""

from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue

Half = Literal["tuning", "reporting"]


class Row(BaseModel):
    """One prompt, with the kind and the arguments of each rule that its authors labelled."""

    key: int
    prompt: str
    instruction_id_list: list[str]
    kwargs: list[dict[str, JsonValue]]


def half_of(key: int) -> Half:
    """Place a row by its key alone, so that no reordering or subset of the file can move it."""
    return "reporting" if sha256(str(key).encode()).digest()[0] % 2 else "tuning"


def read_half(path: Path, half: Half) -> list[Row]:
    """Return the rows of one half of a JSON Lines file."""
    rows = map(Row.model_validate_json, path.read_bytes().splitlines())
    return [row for row in rows if half_of(row.key) == half]
