"""Where the judge's quotations stand in a text."""

import re
from collections.abc import Iterator, Sequence

from ..core.criteria import Verdict
from .stretches import Stretch, cut

_REST_OF_WORD = re.compile(r"(?<=\w)\w{1,20}\b")
"""A label follows each quotation, and must not split a word in which the judge broke off."""


def stretches(text: str, verdicts: Sequence[Verdict]) -> Iterator[Stretch[Verdict]]:
    """The text cut at the edges of its quotations. Each is placed at its first occurrence."""
    spans = []
    for verdict in verdicts:
        if verdict.quote and (start := text.find(verdict.quote)) >= 0:
            stop = start + len(verdict.quote)
            rest = _REST_OF_WORD.match(text, stop)
            spans.append((start, rest.end() if rest else stop, verdict))
    return cut(text, spans)
