"""The check that a text is the expected answer."""

import asyncio
import unicodedata
from decimal import Decimal
from typing import Literal, Self

import regex
from pydantic import Field, model_validator

from .finding import CodeCheck, Finding, clip
from .literals import Phrase, matches, quoted, search
from .numbers import numbers_in, only_number, quantity


class Answer(CodeCheck):
    answer: Phrase
    evaluator: Literal["auto", "exact", "numeric", "contains", "regex"] = "auto"
    """`auto` compares as numbers when both sides are just that, and otherwise as `exact` does."""
    tolerance: float = Field(default=0, ge=0, allow_inf_nan=False)
    """By how much two numbers may differ."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.answer.strip():
            raise ValueError("the answer is empty. Give the expected answer.")
        if self.evaluator == "numeric" and only_number(self.answer) is None:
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

    async def _accepts(self, text: str) -> bool:
        match self.evaluator:
            case "regex":
                return await asyncio.to_thread(search, self.answer, text) is not None
            case "numeric":
                return self._near(only_number(self.answer), only_number(text))
            case "contains":
                return self._is_in(text)
            case "exact":
                return _whole(text) == _whole(self.answer)
            case "auto":
                return _whole(text) == _whole(self.answer) or self._is_quantity(text)

    def _is_quantity(self, text: str) -> bool:
        expected, given = quantity(self.answer), quantity(text)
        if expected is None or given is None:
            return False
        unit_left_out = not expected.unit or (not given.unit and expected.has_usual_unit)
        units_agree = unit_left_out or expected.unit == given.unit
        return units_agree and self._near(expected.value, given.value)

    def _is_in(self, text: str) -> bool:
        expected = quantity(self.answer)
        if expected and expected.has_usual_unit:
            found = any(self._near(expected.value, number) for number in numbers_in(text))
            # `numbers_in` takes "(5)" for an aside, so that spelling is looked for as text.
            if found or "(" not in self.answer:
                return found
        return matches(_joined(self.answer), _joined(text), ignore_case=True, whole_word=True) > 0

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
    return text.removesuffix(".").rstrip() or text


def _joined(text: str) -> str:
    """With each number as one word, so that "version 5" is not found in "version 5.1"."""
    return regex.sub(r"(?<=\d)[.,](?=\d)", lambda mark: f"_{ord(mark[0])}_", _whole(text))


def _shown(text: str) -> str:
    return quoted(clip(text.strip(), 300)) if text.strip() else "nothing"
