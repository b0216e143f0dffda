"""Finding the passages of the sources that a statement is about."""

import math
import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import groupby, zip_longest

import regex

from ..checks.splitting import UNSPACED
from ..core.claims import Passage
from ..core.material import Source
from ..core.quotations import find_quotation
from .figures import Figure, figures_in, with_whole_figures
from .sentences import sentences

GAP = "\n[…]\n"
LONGEST_PASSAGE = 1500
"""Characters. A source with no sentences, such as JSON on one line, is cut at this length."""
_WORD = regex.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


class Index:
    """The sentences of some sources, ranked by SQLite's BM25."""

    def __init__(self, sources: tuple[Source, ...]) -> None:
        self._pieces = [
            (source, start, min(start + LONGEST_PASSAGE, sentence.end), sentence.lead_in)
            for source in sources
            for sentence in sentences(source.text)
            for start in range(sentence.start, sentence.end, LONGEST_PASSAGE)
        ]
        self._search = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._search.close)
        self._search.execute("CREATE VIRTUAL TABLE p USING fts5(words, tokenize=porter)")
        self._search.executemany(
            "INSERT INTO p(rowid, words) VALUES (?, ?)",
            ((n, " ".join(_WORD.findall(self._passage(n).text))) for n in range(len(self._pieces))),
        )

    def nearest(self, statement: str, most: int) -> list[Passage]:
        """The best first."""
        return [self._passage(number) for number in self._ranked(statement, most)]

    def covering(
        self, words: Sequence[str], figures: Sequence[Figure], characters: int
    ) -> list[tuple[str, Passage]]:
        """Few passages that have most of these between them, in order, each with its heading."""
        lacking = [set(self._ranked(word, len(self._pieces))) for word in words]
        lacking += [
            {n for n, given in enumerate(self._figures) if any(map(figure.follows_from, given))}
            for figure in figures
        ]
        # A passage gains by every word that it has, but most by the rare ones that still lack.
        everything, chosen = self._gains(lacking), list[int]()
        while gains := self._gains(lacking):
            best = max(sorted(gains), key=lambda number: gains[number] + everything[number] / 10)
            characters -= len(self._passage(best).text)
            if chosen and characters < 0:
                break
            chosen.append(best)
            lacking = [having for having in lacking if best not in having]
        return [(self._pieces[number][3], self._passage(number)) for number in sorted(chosen)]

    def excerpts(self, statements: Sequence[str], characters: int) -> tuple[Source, ...]:
        """The sources cut down to what these statements are about. Each gets its turn."""
        most = characters // (100 * max(len(statements), 1)) + 1
        ranks = zip_longest(*(self._ranked(statement, most) for statement in statements))
        hits = [number for rank in ranks for number in rank if number is not None] or [0]
        chosen: set[int] = set()
        for number in (hit + step for hit in hits for step in (0, -1, 1)):
            if number in range(len(self._pieces)) and number not in chosen:
                _, start, end, lead_in = self._pieces[number]
                if (cost := end - start + len(lead_in + GAP)) <= characters:
                    chosen.add(number)
                    characters -= cost
        by_source = groupby(sorted(chosen), key=lambda number: self._pieces[number][0])
        return tuple(Source(name=s.name, text=self._joined(list(ns))) for s, ns in by_source)

    @cached_property
    def _figures(self) -> list[list[Figure]]:
        return [figures_in(self._passage(number).text) for number in range(len(self._pieces))]

    def _gains(self, wanted: Sequence[set[int]]) -> dict[int, float]:
        gains: dict[int, float] = defaultdict(float)
        for having in wanted:
            for number in having:
                gains[number] += math.log(1 + len(self._pieces) / len(having))
        return gains

    def _joined(self, numbers: list[int]) -> str:
        stretches = []
        for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
            pieces = [self._pieces[number] for _, number in run]
            source, start, _, lead_in = pieces[0]
            stretches.append(f"{lead_in}\n{source.text[start : pieces[-1][2]]}".strip())
        return GAP.join(stretches)

    def _ranked(self, statement: str, most: int) -> list[int]:
        query = " OR ".join(f'"{word}"' for word in dict.fromkeys(_WORD.findall(statement)))
        asked = "SELECT rowid FROM p WHERE p MATCH ? ORDER BY rank, rowid LIMIT ?"
        return [row[0] for row in self._search.execute(asked, (query, most))] if query else []

    def _passage(self, number: int) -> Passage:
        source, start, end, _ = self._pieces[number]
        return Passage(source=source.name, text=source.text[start:end])


index_of = lru_cache(maxsize=4)(Index)


def find_passage(quotation: str, sources: Sequence[Source]) -> Passage | None:
    for source in sources:
        if found := find_quotation(quotation, source.text):
            return Passage(source=source.name, text=with_whole_figures(found, source.text))
    return None
