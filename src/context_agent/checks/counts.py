"""Checks on how many of something a text has."""

from collections.abc import Callable
from typing import ClassVar, Self

import regex
from pydantic import Field, NonNegativeInt, field_validator, model_validator

from context_agent.checks import splitting
from context_agent.checks.finding import CodeCheck, Finding
from context_agent.checks.literals import Wording, matches, matching_note, quoted


class _Bounded(CodeCheck):
    unit: ClassVar[str]
    split: ClassVar[Callable[[str], list[str]]]

    def _limit_names(self) -> tuple[str, str]:
        return f"min_{self.unit}s", f"max_{self.unit}s"

    def _limits(self) -> tuple[int | None, int | None]:
        low, high = self._limit_names()
        return getattr(self, low), getattr(self, high)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        (low, high), (low_name, high_name) = self._limits(), self._limit_names()
        if low is None and high is None:
            raise ValueError(f"give {low_name}, {high_name} or both.")
        if low is not None and high is not None and low > high:
            raise ValueError(f"{low_name} ({low}) is above {high_name} ({high}).")
        return self

    def _amount(self, number: int | None) -> str:
        return f"{number} {self.unit}{'' if number == 1 else 's'}"

    def _compare(self, number: int) -> Finding:
        (low, high), found = self._limits(), self._amount(number)
        if high is not None and (over := number - high) > 0:
            return Finding(passed=False, reason=f"{found}, {over} too many", distance=over)
        if low is not None and (under := low - number) > 0:
            return Finding(passed=False, reason=f"{found}, {under} too few", distance=under)
        return Finding(passed=True, reason=found)

    async def run(self, text: str, reference: str) -> Finding:
        return self._compare(len(type(self).split(text)))

    def describe(self) -> str:
        low, high = self._limits()
        if low == high:
            return f"has exactly {self._amount(high)}"
        if low is None:
            return f"has at most {self._amount(high)}"
        if high is None:
            return f"has at least {self._amount(low)}"
        return f"has between {low} and {self._amount(high)}"


class Words(_Bounded):
    unit = "word"
    split = splitting.words

    min_words: NonNegativeInt | None = None
    max_words: NonNegativeInt | None = None


class Characters(_Bounded):
    unit = "character"
    split = splitting.characters

    min_characters: NonNegativeInt | None = None
    max_characters: NonNegativeInt | None = None


class Sentences(_Bounded):
    unit = "sentence"
    split = splitting.sentences

    min_sentences: NonNegativeInt | None = None
    max_sentences: NonNegativeInt | None = None


class Lines(_Bounded):
    unit = "line"
    split = splitting.lines

    min_lines: NonNegativeInt | None = None
    max_lines: NonNegativeInt | None = None
    count_blank: bool = Field(default=False, exclude_if=lambda counts: not counts)

    async def run(self, text: str, reference: str) -> Finding:
        if self.count_blank:
            return self._compare(len(text.splitlines()))
        found = await super().run(text, reference)
        blank = len(text.strip().splitlines()) - len(splitting.lines(text))
        remark = f" (not counting {blank} blank)" if blank else ""
        return found.model_copy(update={"reason": found.reason + remark})


class Paragraphs(_Bounded):
    unit = "paragraph"
    split = splitting.paragraphs

    min_paragraphs: NonNegativeInt | None = None
    max_paragraphs: NonNegativeInt | None = None


class Bullets(_Bounded):
    unit = "bullet"
    split = splitting.bullets

    min_bullets: NonNegativeInt | None = None
    max_bullets: NonNegativeInt | None = None


class _MinMax(_Bounded):
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None

    def _limit_names(self) -> tuple[str, str]:
        return "min", "max"


class Occurrences(_MinMax):
    unit = "occurrence"

    occurrences: Wording
    ignore_case: bool = False
    whole_word: bool = False

    def _amount(self, number: int | None) -> str:
        return f"{super()._amount(number)} of {quoted(self.occurrences)}"

    async def run(self, text: str, reference: str) -> Finding:
        return self._compare(matches(self.occurrences, text, self.ignore_case, self.whole_word))

    def describe(self) -> str:
        return super().describe() + matching_note(self.ignore_case, self.whole_word)


_SAMPLE = regex.compile(
    r"([^\p{L}\p{N}\s]{1,3})[\p{L}\p{N}](?:.*[\p{L}\p{N}])?([^\p{L}\p{N}\s]{1,3})"
)


class Marked(_MinMax):
    unit = "passage"

    marked_like: str
    """A sample with the marks at each end, such as `[address]` or `**warning**`."""

    @field_validator("marked_like", mode="before")
    @classmethod
    def _has_marks(cls, sample: object) -> object:
        if not (isinstance(sample, str) and _SAMPLE.fullmatch(sample)):
            raise ValueError('give a word between marks, in quotes, such as "[address]".')
        return sample

    def _amount(self, number: int | None) -> str:
        return f"{super()._amount(number)} marked like {self.marked_like}"

    async def run(self, text: str, reference: str) -> Finding:
        sample = _SAMPLE.fullmatch(self.marked_like)
        assert sample
        return self._compare(len(splitting.marked(text, sample[1], sample[2])))
