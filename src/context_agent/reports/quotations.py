"""A text cut at the edges of its quotations, so that overlapping ones can be highlighted."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..core.criteria import Verdict

_REST_OF_WORD = re.compile(r"(?<=\w)\w{1,20}\b")
"""A label follows each quotation, and must not split a word in which the judge broke off."""


class Stretch(NamedTuple):
    text: str
    within: list[Verdict]
    """The verdicts whose quotation covers this stretch."""
    ending: list[Verdict]
    """The verdicts whose quotation ends with this stretch."""


def stretches(text: str, verdicts: Sequence[Verdict]) -> Iterator[Stretch]:
    """The text cut at the edges of its quotations. Each is placed at its first occurrence."""
    starts, stops = defaultdict(set), defaultdict(set)
    for number, verdict in enumerate(verdicts):
        if verdict.quote and (start := text.find(verdict.quote)) >= 0:
            starts[start].add(number)
            stop = start + len(verdict.quote)
            rest = _REST_OF_WORD.match(text, stop)
            stops[rest.end() if rest else stop].add(number)
    covering: set[int] = set()
    for start, stop in pairwise(sorted({0, len(text), *starts, *stops})):
        covering = (covering - stops[start]) | starts[start]
        yield Stretch(
            text[start:stop],
            within=[verdicts[number] for number in sorted(covering)],
            ending=[verdicts[number] for number in sorted(stops[stop])],
        )
