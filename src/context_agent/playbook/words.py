"""Matching texts by their words: BM25 for retrieval, and plain overlap for likeness."""

import math
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Rows = NDArray[np.intp]

SATURATION = 1.2
"""BM25's k1: how soon a repeated word stops counting."""
LENGTH_PENALTY = 0.75
"""BM25's b: how much less a word counts in a long text."""

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_PART = rf"\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)*|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+"
_TERM = regex.compile(rf"(?P<run>{_UNSPACED}+)|(?:(?P<part>{_PART})[-_/]?)++", regex.V1)


def words_of(text: str) -> Iterator[str]:
    """Words without case. A code gives its parts and its whole, so E-4012 finds E4012.

    A script that is written without spaces gives its characters and their pairs.
    """
    for piece in unicodedata.normalize("NFKC", text).casefold().split():
        if piece.isascii() and piece.isalpha():  # Most are, and the pattern is slow.
            yield piece
        else:
            yield from _terms(piece)


def _terms(piece: str) -> Iterator[str]:
    for term in _TERM.finditer(piece):
        if run := term["run"]:
            yield from run
            yield from map("".join, pairwise(run))
            continue
        parts = [_plain(part) for part in term.captures("part")]
        yield from parts
        if len(parts) > 1:
            yield "".join(parts)


def _plain(part: str) -> str:
    """A number in its plain form: 1,200.50 becomes 1200.5, but a version such as 1.2.10 stays."""
    part = part.replace(",", "")
    return part.rstrip("0").rstrip(".") if part.count(".") == 1 else part


class InvertedIndex:
    """Where each word occurs. Texts are numbered as they are added, and are never taken out."""

    def __init__(self) -> None:
        self.lengths = array("i")
        self.distinct = array("i")
        # Pairs of row and count, flat, because a tuple for each would take ten times the memory.
        self._places: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))

    def add(self, text: str) -> None:
        counts, row = Counter(words_of(text)), len(self.lengths)
        for word, count in counts.items():
            self._places[word].extend((row, count))
        self.lengths.append(counts.total())
        self.distinct.append(len(counts))

    def places(self, word: str) -> tuple[Rows, Rows]:
        """The rows that have the word, and how often each has it."""
        pairs = np.array(self._places.get(word, ()), dtype=np.intp)
        return pairs[::2], pairs[1::2]


class Corpus:
    """BM25 over some rows of an index. Other rows score 0, and do not count towards rarity."""

    def __init__(self, inverted_index: InvertedIndex, rows: Rows) -> None:
        self._inverted_index = inverted_index
        self._has = np.zeros(rows.max() + 1, dtype=bool)
        self._has[rows] = True
        self._size = int(self._has.sum())
        self._distinct = np.array(inverted_index.distinct[: len(self._has)], dtype=np.float32)
        lengths = np.array(inverted_index.lengths[: len(self._has)])
        relative = lengths / (lengths[self._has].mean() or 1)
        self._damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative)
        self._weighed: dict[str, tuple[Rows, Scores]] = {}

    def relevance(self, question: str) -> Scores:
        """BM25 for each row, scaled to 0..1.

        The best row gets 1 only if it is worth a word that no other row has. Otherwise a shared
        "the" would be a perfect match whenever nothing else is shared.
        """
        scores = np.zeros(len(self._has), dtype=np.float32)
        for word in dict.fromkeys(words_of(question)):
            np.add.at(scores, *self._weigh(word))
        scores /= max(float(scores.max()), self._idf(1))
        return scores

    def overlap(self, text: str) -> Scores:
        """For each row, the cosine of its set of words and the text's."""
        words, shared = set(words_of(text)), np.zeros(len(self._has), dtype=np.float32)
        for word in words:
            shared[self._weigh(word)[0]] += 1
        shared /= np.sqrt(np.maximum(self._distinct * len(words), 1))
        return shared

    def _weigh(self, word: str) -> tuple[Rows, Scores]:
        if word in self._weighed:
            return self._weighed[word]
        rows, counts = self._inverted_index.places(word)
        ours = np.flatnonzero(self._has[rows[rows < len(self._has)]])
        rows, counts = rows[ours], counts[ours]
        weights = counts * (SATURATION + 1) / (counts + self._damping[rows])
        weighed = rows, (self._idf(len(rows)) * weights).astype(np.float32)
        if len(rows):  # Questions bring new words without end, so those are not kept.
            self._weighed[word] = weighed
        return weighed

    def _idf(self, rows_with_word: int) -> float:
        return math.log1p((self._size - rows_with_word + 0.5) / (rows_with_word + 0.5))
