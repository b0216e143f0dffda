"""One page of a PDF: its text, and what the text lacks.

pypdf reads a page in two ways. Reading order loses a table's empty cells, so that an evening dose
stands under "Morning". The layout keeps them, but runs columns of prose into each other, reverses
Hebrew and Arabic, and skips some text. So the layout is used only for a table that it can keep.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from textwrap import dedent

from pypdf import PageObject
from pypdf.generic import DictionaryObject

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": ""})
_GAP = re.compile(r" {3,}")
_MARKS = ("/Text", "/FreeText", "/Highlight", "/StrikeOut", "/Caret", "/Stamp", "/Ink")


class Loss(Enum):
    TEXT = "No text was found on {pages}, which may be scanned."
    PICTURES = "Pictures on {pages} are left out."
    COLUMNS = "If there is a table on {pages}, its columns are lost."
    SMALL_DIGITS = "Raised or lowered digits on {pages} join the number before: 10⁹ reads as 109."
    LINKS = "The addresses of links on {pages} are left out."
    COMMENTS = "Comments and marks on {pages} are left out."


@dataclass(frozen=True)
class Page:
    text: str
    losses: frozenset[Loss]


def read_page(page: PageObject) -> Page:
    pieces: list[tuple[str, float]] = []
    text = page.extract_text(
        visitor_text=lambda text, _, matrix, __, size: pieces.append((text, size * matrix[0]))
    )
    text = text.translate(_LIGATURES).strip()
    if not text:
        return Page("", frozenset([Loss.TEXT]))
    losses = set(_lost_annotations(page, text))
    if page.images:
        losses.add(Loss.PICTURES)
    if _has_small_digits(pieces):
        losses.add(Loss.SMALL_DIGITS)

    layout = _layout(page)
    rows = [cells for line in layout.splitlines() if len(cells := _GAP.split(line.strip())) > 1]
    if _characters(text) - _characters(layout):
        losses.add(Loss.COLUMNS)
    elif rows:
        if _runs_right_to_left(text) or _is_prose_in_columns(rows, text):
            losses.add(Loss.COLUMNS)
        else:
            text = layout
    return Page(text, frozenset(losses))


def _layout(page: PageObject) -> str:
    try:
        # Turned text would be garbled. Stripped, it is missed, and the layout is not used.
        text = page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=True)
    except Exception:  # It is stricter than reading order, which has already given the text.
        return ""
    lines = "\n".join(line.rstrip() for line in text.translate(_LIGATURES).splitlines())
    return re.sub(r"\n{3,}", "\n\n", dedent(lines)).strip("\n")


def _characters(text: str) -> Counter[str]:
    return Counter("".join(text.split()))


def _runs_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(character) in ("R", "AL") for character in set(text))


def _is_prose_in_columns(rows: list[list[str]], in_reading_order: str) -> bool:
    """Whether long lines stand side by side that are read apart. A table's row is read as one."""
    lines = {"".join(line.split()) for line in in_reading_order.splitlines()}
    prose = {line for line in lines if len(line) >= 20}
    side_by_side = 0
    for cells in rows:
        # Justified text has wide gaps of its own, so any of them may be the one between columns.
        joined = ["".join(cell.split()) for cell in cells]
        starts = ("".join(joined[:at]) for at in range(1, len(joined)))
        ends = ("".join(joined[at:]) for at in range(1, len(joined)))
        side_by_side += not prose.isdisjoint(starts) and not prose.isdisjoint(ends)
    return side_by_side >= 3


def _has_small_digits(pieces: list[tuple[str, float]]) -> bool:
    """Whether a number goes on in a smaller font. Each piece is a text with its font's size."""
    return any(
        before[-1].isdecimal() and re.match(r"[-−]?\d", after) and smaller < 0.85 * size
        for (before, size), (after, smaller) in pairwise(piece for piece in pieces if piece[0])
    )


def _lost_annotations(page: PageObject, text: str) -> Iterator[Loss]:
    annotations = page.annotations
    for reference in annotations if isinstance(annotations, list) else ():
        annotation = reference.get_object()
        if not isinstance(annotation, DictionaryObject):
            continue
        if annotation.get("/Subtype") in _MARKS:
            yield Loss.COMMENTS
        action = annotation.get("/A", DictionaryObject()).get_object()
        address = str(action["/URI"]) if isinstance(action, dict) and "/URI" in action else ""
        if address.removeprefix("mailto:").rstrip("/") not in text:
            yield Loss.LINKS
