"""Where two sequences differ, by patience sorting.

`difflib` takes minutes on long or repetitive texts. This takes O(n log n) on any, and pays for it
by now and then reporting a change that is larger than the smallest one.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

DEEPEST = 6
"""How often a gap between matches is searched again before it counts as changed throughout."""


class Change(NamedTuple):
    """`before[start:stop]` became `after[new_start:new_stop]`."""

    start: int
    stop: int
    new_start: int
    new_stop: int


def changes(before: Sequence[str], after: Sequence[str]) -> list[Change]:
    """The ranges that differ, in order, with at least one unchanged item between any two."""
    return list(_narrowed(before, after, Change(0, len(before), 0, len(after)), DEEPEST))


def _narrowed(
    before: Sequence[str], after: Sequence[str], gap: Change, depth: int
) -> Iterator[Change]:
    start, stop, new_start, new_stop = gap
    while start < stop and new_start < new_stop and before[start] == after[new_start]:
        start, new_start = start + 1, new_start + 1
    while start < stop and new_start < new_stop and before[stop - 1] == after[new_stop - 1]:
        stop, new_stop = stop - 1, new_stop - 1
    if start == stop and new_start == new_stop:
        return
    gap = Change(start, stop, new_start, new_stop)
    anchors = _longest_rising(_matches(before, after, gap)) if depth else []
    if not anchors:
        yield gap
        return
    for old, new in [*anchors, (stop, new_stop)]:
        if old > start or new > new_start:
            yield from _narrowed(before, after, Change(start, old, new_start, new), depth - 1)
        start, new_start = old + 1, new + 1


def _matches(before: Sequence[str], after: Sequence[str], gap: Change) -> list[tuple[int, int]]:
    """Positions of equal items: those that stand once on each side, or else each nth with nth."""
    old, new = _places(before, gap.start, gap.stop), _places(after, gap.new_start, gap.new_stop)
    shared = [item for item in old if item in new]
    unique = [item for item in shared if len(old[item]) == len(new[item]) == 1]
    return sorted(
        pair for item in unique or shared for pair in zip(old[item], new[item], strict=False)
    )


def _places(items: Sequence[str], start: int, stop: int) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place in range(start, stop):
        places[items[place]].append(place)
    return places


def _longest_rising(matches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most matches that stand in the same order on both sides."""
    tops: list[int] = []
    piles = []
    for _, new in matches:
        pile = bisect_left(tops, new)
        tops[pile : pile + 1] = [new]
        piles.append(pile)
    rising: list[tuple[int, int]] = []
    for match, pile in zip(reversed(matches), reversed(piles), strict=True):
        if pile == len(tops) - len(rising) - 1:
            rising.append(match)
    return rising[::-1]
