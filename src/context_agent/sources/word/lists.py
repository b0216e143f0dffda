"""The numbers of automatic lists, which Word does not store but counts as it shows the page."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..markdown import numeral
from .elements import Xml, by_id, is_on, value

_NUMERALS = {
    "decimal": "1",
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}


class Lists:
    """Gives each paragraph its bullet or number. Ask once for each, in reading order."""

    def __init__(self, numbering: Xml, styles: dict[str, Xml]) -> None:
        self.changed_numerals = False
        """Whether a number in words or another script was written in digits."""
        self._styles = styles
        self._lists = by_id(numbering, "num", "numId")
        self._definitions = by_id(numbering, "abstractNum", "abstractNumId")
        # Lists with one definition count together, unless one is told to restart.
        self._counts: dict[Xml, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def marker(self, paragraph: Xml) -> str:
        """Such as "2. " or "    - ", and "" outside a list."""
        list_id = self._inherited(paragraph, "numId")
        definition = self._definition(list_id)
        if definition is None:
            return ""
        overrides = by_id(self._lists[list_id], "lvlOverride", "ilvl")
        defined = by_id(definition, "lvl", "ilvl")
        for override in overrides.values():
            defined |= by_id(override, "lvl", "ilvl")
        levels = [defined.get(str(depth), definition) for depth in range(9)]
        depth = min(max(int(self._inherited(paragraph, "ilvl") or 0), 0), 8)

        counts = self._counts[definition]
        _count(counts, levels, depth)
        if (list_id, depth) not in self._begun and str(depth) in overrides:
            counts[depth] = int(value(overrides[str(depth)], "startOverride") or counts[depth])
        self._begun.add((list_id, depth))
        label = self._label(counts, levels, depth)
        return label and f"{'    ' * depth}{label} "

    def _inherited(self, paragraph: Xml, name: str) -> str:
        """The paragraph's own list property, or that of the nearest style that it is based on."""
        element, style_id = paragraph, value(paragraph, "pPr/pStyle")
        for _ in range(20):  # Styles may be based on each other in a circle.
            if found := value(element, f"pPr/numPr/{name}"):
                return found
            if style_id not in self._styles:
                break
            element = self._styles[style_id]
            style_id = value(element, "basedOn")
        return ""

    def _definition(self, list_id: str) -> Xml:
        def own(list_id: str) -> Xml:
            if list_id not in self._lists:
                return None
            return self._definitions.get(value(self._lists[list_id], "abstractNumId") or "")

        definition = own(list_id)
        if definition is not None and (link := value(definition, "numStyleLink")) in self._styles:
            return own(self._inherited(self._styles[link], "numId"))
        return definition

    def _label(self, counts: dict[int, int], levels: Sequence[Xml], depth: int) -> str:
        if value(levels[depth], "numFmt") == "bullet":
            return "-"

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            kind = "decimal" if is_on(levels[depth], "isLgl") else value(levels[at], "numFmt")
            if kind == "none":
                return ""
            count, style = counts.get(at, _start(levels[at])), _NUMERALS.get(kind or "", "1")
            self.changed_numerals |= kind not in _NUMERALS or (style in "aA" and count > 26)
            return numeral(count, style)

        return re.sub(r"%([1-9])", number, value(levels[depth], "lvlText") or "").strip()


def _count(counts: dict[int, int], levels: Sequence[Xml], depth: int) -> None:
    """Count one item, and restart the levels below it."""
    for above in range(depth):
        counts.setdefault(above, _start(levels[above]))
    counts[depth] = counts[depth] + 1 if depth in counts else _start(levels[depth])
    for below in range(depth + 1, len(levels)):
        if depth < int(value(levels[below], "lvlRestart") or below):
            counts.pop(below, None)


def _start(level: Xml) -> int:
    return int(value(level, "start") or 0)
