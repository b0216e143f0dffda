"""The check that a text is the expected answer."""

import asyncio
import unicodedata
from decimal import Decimal
from typing import Literal, Self

import regex
from pydantic import Field, JsonValue, model_validator

from ..files.documents import Malformed, load_json
from .finding import CodeCheck, Finding, clip
from .literals import Phrase, matches, quoted, search
from .numbers import numbers_in, only_number, quantity, with_decimal_point

_OPTION = regex.compile(r"(?|\((\p{L})\)|\[(\p{L})\]|(\p{L})\)?)")
_FENCED = regex.compile(r"```\w*\n(.*)\n```", regex.DOTALL)
_BOXED = regex.compile(r"\\boxed\{((?:[^{}]++|\{(?1)\})*+)\}(?:[\s$.]|\\[\])])*$")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Answer(CodeCheck):
    answer: Phrase
    evaluator: Literal["auto", "exact", "numeric", "contains", "regex"] = "auto"
    """`auto` is `exact`, but for numbers, JSON, an option's letter and a worked answer's result."""
    tolerance: float = Field(default=0, ge=0, allow_inf_nan=False)
    """By how much two numbers may differ."""
    decimal_comma: bool = False
    """Whether an `answer` of 1,234 has decimals, and one of 1.234 has thousands."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.answer.strip():
            raise ValueError("the answer is empty. Give the expected answer.")
        if self.evaluator == "numeric" and only_number(self._result) is None:
            raise ValueError(
                f"the answer {_shown(self.answer)} is not one number. "
                "Write a number, or choose another evaluator."
            )
        if self.evaluator == "regex":
            try:
                regex.compile(self.answer)
            except (regex.error, RecursionError) as error:
                raise ValueError(f"not a valid regular expression: {error}.") from None
        return self

    async def run(self, text: str, reference: str) -> Finding:
        if await self._accepts(text.strip()):
            return Finding(passed=True, reason=f"gives {self._expected()}")
        reason = f"expected {self._expected()}, but got {_shown(text)}"
        return Finding(passed=False, reason=reason, distance=1)

    def describe(self) -> str:
        return f"gives {self._expected()}"

    @property
    def _result(self) -> str:
        """What is compared, where the answer is not taken letter by letter."""
        result = _result_of(self.answer)
        return with_decimal_point(result) if self.decimal_comma else result

    async def _accepts(self, text: str) -> bool:
        match self.evaluator:
            case "regex":
                return await asyncio.to_thread(search, self.answer, text) is not None
            case _ if _whole(text) == _whole(self.answer):
                return True
            case "exact":
                return False
            case "numeric":
                return self._near(only_number(self._result), only_number(_result_of(text)))
            case "contains":
                return self._is_in(text)
            case "auto":
                return self._is_same(_result_of(text))

    def _is_same(self, text: str) -> bool:
        if (expected := _structure(self._result)) is not None:
            return self._is_same_json(expected, _structure(text))
        return _unbracketed(text) == _unbracketed(self._result) or self._is_quantity(text)

    def _is_same_json(self, expected: JsonValue, given: JsonValue) -> bool:
        match expected, given:
            case dict(), dict():
                return expected.keys() == given.keys() and all(
                    self._is_same_json(value, given[key]) for key, value in expected.items()
                )
            case list(), list():
                return len(expected) == len(given) and all(map(self._is_same_json, expected, given))
            case str(), str():
                return _whole(expected) == _whole(given)
            case (bool(), _) | (_, bool()):  # Python would take `true` for 1.
                return expected is given
            case int() | float(), int() | float():
                return expected == given or self._near(Decimal(str(expected)), Decimal(str(given)))
        return expected is None and given is None

    def _is_quantity(self, text: str) -> bool:
        expected, given = quantity(self._result), quantity(text)
        if expected is None or given is None:
            return False
        unit_left_out = not expected.unit or (not given.unit and expected.has_usual_unit)
        units_agree = unit_left_out or expected.unit == given.unit
        return units_agree and self._near(expected.value, given.value)

    def _is_in(self, text: str) -> bool:
        expected = quantity(self._result)
        if expected and expected.has_usual_unit:
            found = any(self._near(expected.value, number) for number in numbers_in(text))
            # `numbers_in` takes "(5)" for an aside, so that spelling is looked for as text.
            if found or "(" not in self._result:
                return found
        return matches(_joined(self._result), _joined(text), ignore_case=True, whole_word=True) > 0

    def _near(self, expected: Decimal | None, given: Decimal | None) -> bool:
        if expected is None or given is None:
            return False
        return abs(expected - given) <= Decimal(str(self.tolerance))

    def _expected(self) -> str:
        kind = {"numeric": "the number ", "contains": "a text with ", "regex": "a match for "}
        within = f" (within {self.tolerance:g})" if self.tolerance else ""
        return f"{kind.get(self.evaluator, '')}{_shown(self.answer)}{within}"


def _whole(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text.casefold()).split())
    text = text.translate(_STRAIGHT_QUOTES)
    return text.removesuffix(".").rstrip() or text


def _result_of(text: str) -> str:
    """What a worked answer marks as its one result, at its end. Any other text is its own."""
    _, mark, last = text.partition("####")
    if mark and quantity(last):
        return last.strip()
    boxed = _BOXED.search(text) if text.count("\\boxed") == 1 else None
    return boxed[1] if boxed and boxed[1].strip() else text


def _unbracketed(text: str) -> str:
    """As `_whole`, and an option such as (B) as its letter."""
    option = _OPTION.fullmatch(text := _whole(text))
    return option[1] if option else text


def _structure(text: str) -> JsonValue:
    """The JSON object or array that the text is, and otherwise `None`."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        value = load_json(fenced[1] if fenced else text)
    except Malformed:
        return None
    return value if isinstance(value, dict | list) else None


def _joined(text: str) -> str:
    """With each number as one word, so that "version 5" is not found in "version 5.1"."""
    return regex.sub(r"(?<=\d)[.,](?=\d)", lambda mark: f"_{ord(mark[0])}_", _whole(text))


def _shown(text: str) -> str:
    return quoted(clip(text.strip(), 300)) if text.strip() else "nothing"
