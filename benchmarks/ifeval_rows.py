"""IFEval's prompts: the fixed halves for tuning and for reporting, and their first answers."""

from hashlib import sha256
from pathlib import Path
from typing import Literal

from measuring import options
from pydantic import BaseModel, JsonValue

Half = Literal["tuning", "reporting"]
MIS_SCORED = {1122}
"""By the official checker."""
LONGEST_ANSWER = 250
"""Words. A prompt that asks for more takes a small model too long, and is left out."""
ANSWER_TOKENS = 512


class Row(BaseModel):
    """One prompt, with the kind and the arguments of each rule that its authors labelled."""

    key: int
    prompt: str
    instruction_id_list: list[str]
    kwargs: list[dict[str, JsonValue]]


def half_of(key: int | str) -> Half:
    """Place a row by its key alone, so that no reordering or subset of the file can move it."""
    return "reporting" if sha256(str(key).encode()).digest()[0] % 2 else "tuning"


def read_half(path: Path, half: Half) -> list[Row]:
    """Return the rows of one half of a JSON Lines file."""
    rows = map(Row.model_validate_json, path.read_bytes().splitlines())
    return [row for row in rows if half_of(row.key) == half]


def usable_half(path: Path, half: Half) -> list[Row]:
    """Without the rows that a model is not tried on."""

    def is_long(rule: dict) -> bool:
        return rule.get("relation") == "at least" and rule.get("num_words", 0) > LONGEST_ANSWER

    rows = read_half(path, half)
    return [row for row in rows if row.key not in MIS_SCORED and not any(map(is_long, row.kwargs))]


def ifeval_options(description: str, name: str, halves: bool = False):
    parser = options(description, name, halves)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("--rows", type=int, default=50)
    parser.add_argument("--at-once", type=int, default=1, help="rows")
    return parser


async def one_shot(model, row: Row) -> dict:
    return {"text": await model.ask(row.prompt, ANSWER_TOKENS), "claimed": False, "calls": 1}
