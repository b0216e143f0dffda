"""A text cut at the edges of some spans, so that overlapping ones can be highlighted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Stretch(NamedTuple, Generic[T]):
    text: str
    within: list[T]
    """What the spans that cover this stretch stand for."""
    ending: list[T]
    """The same, for those that end with it."""


def cut(text: str, spans: Sequence[tuple[int, int, T]]) -> Iterator[Stretch[T]]:
    """Each span is a start, a stop, and what it stands for."""
    starts, stops = defaultdict(set), defaultdict(set)
    for number, (start, stop, _) in enumerate(spans):
        starts[start].add(number)
        stops[stop].add(number)
    covering: set[int] = set()
    for start, stop in pairwise(sorted({0, len(text), *starts, *stops})):
        covering = (covering | starts[start]) - stops[start]
        yield Stretch(
            text[start:stop],
            within=[spans[number][2] for number in sorted(covering)],
            ending=[spans[number][2] for number in sorted(stops[stop])],
        )
