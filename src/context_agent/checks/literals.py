"""Checks on the exact wording of a text."""

import asyncio
import unicodedata
from datetime import date
from typing import Annotated, Literal

import regex
from pydantic import BeforeValidator, field_validator

from context_agent.checks.finding import Case as TextCase
from context_agent.checks.finding import CheckError, CodeCheck, Finding, clip
from context_agent.checks.splitting import UNSPACED
from context_agent.files.markdown import unmarked

REGEX_SECONDS = 2.0
_WORD_CHARACTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_IN_CURLY_QUOTES = regex.compile(r"(?|[“„”]([^“„”]+)[”“]|[‘‚]((?:[^‘‚’]|\b’\b)+)[’‘])")
_APOSTROPHE = regex.compile(r"\b['’]\b")


def _phrase(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        found = "nothing" if value is None else clip(repr(value), 60)
        raise ValueError(f"expected text, but found {found}. Put the text in quotes.")
    if value == "":
        raise ValueError("the text is empty. Give the text to look for.")
    return str(value)


def _wording(value: object) -> str:
    """A word processor curls the quotes around a text, and YAML takes those for part of it."""
    text = _phrase(value)
    while enclosed := _IN_CURLY_QUOTES.fullmatch(text):
        text = enclosed[1]
    return text


def _wordings(value: object) -> str | tuple[str, ...]:
    if not isinstance(value, list | tuple):
        return _wording(value)
    if not value:
        raise ValueError("the list is empty. Give the texts to look for.")
    return tuple(map(_wording, value))


def _visible_wording(value: object) -> str:
    return _phrase(_wording(_phrase(value).strip()).strip())


Phrase = Annotated[str, BeforeValidator(_phrase)]
Wording = Annotated[str, BeforeValidator(_wording)]
_Wordings = Annotated[str | tuple[str, ...], BeforeValidator(_wordings)]
_VisibleWording = Annotated[str, BeforeValidator(_visible_wording)]


def _each(phrases: str | tuple[str, ...]) -> tuple[str, ...]:
    return (phrases,) if isinstance(phrases, str) else phrases


def _comparable(phrase: str, text: str, ignore_case: bool) -> tuple[str, str]:
    # Only for a word such as "don't", so that a curly mark by itself can still be looked for.
    has_apostrophe = _APOSTROPHE.search(phrase)

    def plain(words: str) -> str:
        words = unicodedata.normalize("NFC", words.casefold() if ignore_case else words)
        return _APOSTROPHE.sub("'", words) if has_apostrophe else words

    return plain(phrase), plain(text)


def matches(phrase: str, text: str, ignore_case: bool, whole_word: bool) -> int:
    """How many times the phrase stands in the text, without overlap."""
    phrase, text = _comparable(phrase, text, ignore_case)
    if not whole_word:
        return text.count(phrase)
    # An underscore joins words in `snake_case`, but not in `_emphasis_`.
    before, after = rf"(?<!{_WORD_CHARACTER}_?)", rf"(?!_?{_WORD_CHARACTER})"
    starts, ends = (regex.match(_WORD_CHARACTER, phrase[at], regex.V1) for at in (0, -1))
    pattern = (before if starts else "") + regex.escape(phrase) + (after if ends else "")
    return len(regex.findall(pattern, text, regex.V1))


def quoted(*phrases: str, joint: str = "and") -> str:
    return f" {joint} ".join('"' + phrase.replace("\n", "\\n") + '"' for phrase in phrases)


def matching_note(ignore_case: bool, whole_word: bool = False) -> str:
    notes = ["as a whole word"] * whole_word + ["in upper or lower case"] * ignore_case
    return f" ({', '.join(notes)})" if notes else ""


class Contains(CodeCheck):
    contains: _Wordings
    ignore_case: bool = False
    whole_word: bool = False

    async def run(self, text: str, reference: str) -> Finding:
        wanted = _each(self.contains)
        missing = [p for p in wanted if not matches(p, text, self.ignore_case, self.whole_word)]
        if missing:
            reason = f"does not contain {quoted(*missing, joint='or')}"
            return Finding(passed=False, reason=reason, distance=len(missing))
        return Finding(passed=True, reason=f"contains {quoted(*wanted)}")

    def describe(self) -> str:
        note = matching_note(self.ignore_case, self.whole_word)
        return f"contains {quoted(*_each(self.contains))}{note}"


class NotContains(CodeCheck):
    not_contains: _Wordings
    ignore_case: bool = False
    whole_word: bool = False

    async def run(self, text: str, reference: str) -> Finding:
        banned = _each(self.not_contains)
        found = {p: n for p in banned if (n := matches(p, text, self.ignore_case, self.whole_word))}
        if found:
            each = (f"{quoted(p)} {'once' if n == 1 else f'{n} times'}" for p, n in found.items())
            reason = f"contains {', '.join(each)}"
            return Finding(passed=False, reason=reason, distance=sum(found.values()))
        return Finding(passed=True, reason=f"does not contain {quoted(*banned, joint='or')}")

    def describe(self) -> str:
        note = matching_note(self.ignore_case, self.whole_word)
        return f"does not contain {quoted(*_each(self.not_contains), joint='or')}{note}"


def _forms(case: TextCase) -> tuple[str, ...]:
    """In code, `#` begins a comment and `__` is part of a name, so they are no marks to skip."""
    text = case.text.strip()
    return (text,) if case.is_code else (text, unmarked(text))


class StartsWith(CodeCheck):
    starts_with: _VisibleWording
    ignore_case: bool = False

    async def run(self, text: str, reference: str) -> Finding:
        return await self.evaluate(TextCase(text))

    async def evaluate(self, case: TextCase) -> Finding:
        text, wanted = case.text.strip(), self.starts_with
        forms = (_comparable(wanted, form, self.ignore_case) for form in _forms(case))
        if any(whole.startswith(phrase) for phrase, whole in forms):
            return Finding(passed=True, reason=f"starts with {quoted(wanted)}")
        reason = f"starts with {quoted(text[: len(wanted) + 20])}, not {quoted(wanted)}"
        return Finding(passed=False, reason=reason, distance=1)

    def describe(self) -> str:
        return f"starts with {quoted(self.starts_with)}{matching_note(self.ignore_case)}"


class EndsWith(CodeCheck):
    ends_with: _VisibleWording
    ignore_case: bool = False

    async def run(self, text: str, reference: str) -> Finding:
        return await self.evaluate(TextCase(text))

    async def evaluate(self, case: TextCase) -> Finding:
        text, wanted = case.text.strip(), self.ends_with
        forms = (_comparable(wanted, form, self.ignore_case) for form in _forms(case))
        if any(whole.endswith(phrase) for phrase, whole in forms):
            return Finding(passed=True, reason=f"ends with {quoted(wanted)}")
        reason = f"ends with {quoted(text[-len(wanted) - 20 :])}, not {quoted(wanted)}"
        return Finding(passed=False, reason=reason, distance=1)

    def describe(self) -> str:
        return f"ends with {quoted(self.ends_with)}{matching_note(self.ignore_case)}"


def search(pattern: str, text: str, flags: int = 0) -> regex.Match[str] | None:
    """Search with a user's pattern, which may backtrack without end."""
    try:
        return regex.search(pattern, text, flags, timeout=REGEX_SECONDS, concurrent=True)
    except TimeoutError:
        raise CheckError(
            f"The pattern {clip(pattern, 80)} took over {REGEX_SECONDS:g} s. Simplify it."
        ) from None


class Regex(CodeCheck):
    regex: Phrase

    @field_validator("regex")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            regex.compile(pattern, regex.MULTILINE)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"not a valid regular expression: {error}.") from None
        return pattern

    async def run(self, text: str, reference: str) -> Finding:
        if match := await asyncio.to_thread(search, self.regex, text, regex.MULTILINE):
            return Finding(passed=True, reason=f"matches at {quoted(clip(match[0], 80))}")
        return Finding(passed=False, reason=f"nothing matches {self.regex}", distance=1)

    def describe(self) -> str:
        return f"matches the regular expression {self.regex}"


class Case(CodeCheck):
    case: Literal["lower", "upper"]

    async def run(self, text: str, reference: str) -> Finding:
        convert = str.lower if self.case == "lower" else str.upper
        words = regex.findall(r"[\p{L}\p{M}]+", text)
        if not words:
            return Finding(passed=False, reason="has no letters", distance=1)
        if wrong := [word for word in words if word != convert(word)]:
            shown = clip(", ".join(map(quoted, dict.fromkeys(wrong))), 200)
            reason = f"not in {self.case} case: {shown}"
            return Finding(passed=False, reason=reason, distance=len(wrong))
        return Finding(passed=True, reason=f"every letter is in {self.case} case")

    def describe(self) -> str:
        return f"is written entirely in {self.case} case letters"
