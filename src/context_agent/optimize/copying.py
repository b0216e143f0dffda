"""Finds what a candidate has copied from the rows. That would pass them, and teach nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

RUN_OF_WORDS = 8
"""Fewer would be met by chance, by a prompt that describes hundreds of everyday questions."""
SHORT_QUESTION = 5
"""Words. One such question may be in a prompt by chance, and `SHORT_QUESTIONS` may not."""
SHORT_QUESTIONS = 3
RARE = 2
"""What is in more rows than this belongs to the task, and not to a row."""

_WORD = re.compile(r"[^\W_]+")
_NAME = re.compile(r"(?<=[\w,;] )[^\W\d_]{3,}")
_NUMBER = re.compile(r"\d[\d,.]+\d")


class Copying:
    """Built from the rows that the proposer sees: each one's input with its label."""

    def __init__(self, rows: Iterable[tuple[str, str]], seed: str) -> None:
        rows = list(rows)
        labels = Counter(label for _, label in rows)
        # What the prompt said already, and the labels that a classifier must name.
        known = "\n".join([seed, *(label for label, times in labels.items() if times > 1)])
        self._known = _plain(known)
        questions = [_plain(question) for question, _ in rows]
        short = {q for q in questions if 0 < len(q.split()) <= SHORT_QUESTION}
        self._questions, self._short = questions, sorted(short)
        self._passages = _rare(_runs(q) for q in questions if q not in short)
        texts = [f"{question}\n{label}" for question, label in rows]
        common = {word for text in texts for word in _WORD.findall(text) if word.islower()}
        names = _rare((name for name in _NAME.findall(text) if name.istitle()) for text in texts)
        self._names = [name for name in names if name.lower() not in common]
        self._numbers = _rare(map(_NUMBER.findall, texts))

    def found_in(self, text: str) -> list[str]:
        """The questions, names and numbers of rows that the text has and the seed has not."""
        plain, words = _plain(text), {*_WORD.findall(text), *_NUMBER.findall(text)}
        short = self._new(
            question
            for question in self._short
            if question in plain and sum(question in other for other in self._questions) <= RARE
        )
        return [
            *self._new(passage for passage in self._passages if passage in plain),
            *(short if len(short) >= SHORT_QUESTIONS else ()),
            *self._new(word for word in (*self._names, *self._numbers) if word in words),
        ]

    def _new(self, found: Iterable[str]) -> list[str]:
        return [item.strip() for item in found if _plain(item) not in self._known]


def _plain(text: str) -> str:
    """Its words, with a space at each end so that `in` finds whole words only."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _runs(plain: str) -> list[str]:
    words = plain.split()
    starts = range(max(len(words) - RUN_OF_WORDS, 0) + 1) if words else ()
    return [f" {' '.join(words[start : start + RUN_OF_WORDS])} " for start in starts]


def _rare(by_row: Iterable[Iterable[str]]) -> list[str]:
    rows: Mapping[str, int] = Counter(item for items in by_row for item in dict.fromkeys(items))
    return [item for item, times in rows.items() if times <= RARE]
