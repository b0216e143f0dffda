"""Word's XML as Markdown in reading order, with tracked changes accepted.

python-docx's own `text` skips tracked insertions, content controls and text boxes, so this walks
the XML that it loads.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..markdown import MERGED_WITH_ABOVE, MERGED_WITH_LEFT, cell_text
from .elements import UNSEEN, W, Xml, is_on, tag, value, within
from .lists import Lists

_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_CHARACTERS = {
    "tab": "\t",
    "ptab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "sym": "\ufffd",
}


@dataclass
class _Field:
    """A field spans runs: its start, its instruction, the text that it shows, and its end."""

    instruction: str = ""
    shown: str = ""


@dataclass
class PartReader:
    """Reads one part of a file: the body, a header or the notes."""

    styles: dict[str, Xml]
    lists: Lists
    addresses: dict[str, str]
    """Of the part's links, by their relationship's id."""
    notes: dict[tuple[str, str], int] = field(default_factory=dict)
    """The number given to each note that the text refers to, by its kind and id."""
    _fields: list[_Field] = field(default_factory=list)

    def blocks(self, parent: Xml, *, headings: bool = False) -> Iterator[str]:
        carried = ""
        for block in within(parent, "p", "tbl"):
            if tag(block) == "tbl":
                texts = [carried, self._table(block)]
            elif any(value(block, f"pPr/rPr/{how}") is not None for how in ("del", "moveFrom")):
                carried += self._line(block)  # With its end deleted, it joins the next paragraph.
                continue
            else:
                texts = [self._paragraph(block, carried + self._line(block), headings)]
            carried = ""
            yield from (text for text in texts if text.strip(f"| \n{MERGED_WITH_LEFT}"))
        if carried.strip():
            yield carried

    def _paragraph(self, paragraph: Xml, text: str, headings: bool) -> str:
        text = text.replace("~~~~", "").strip()  # Word splits a phrase into runs.
        if not text and is_on(paragraph, "pPr/rPr/vanish"):
            return ""
        marker = self.lists.marker(paragraph)
        style = self.styles.get(value(paragraph, "pPr/pStyle") or "")
        name = "" if style is None else value(style, "name") or ""
        if text and headings and (heading := re.fullmatch(r"heading ([1-6])|title", name.lower())):
            return f"{'#' * int(heading[1] or 1)} {marker.lstrip()}{text}"
        # A number alone is content, as in a table's first column.
        return f"{marker}{text}".rstrip() if text or marker.strip("- ") else ""

    def _line(self, paragraph: Xml) -> str:
        outer, self._fields = self._fields, []  # A text box has paragraphs inside a paragraph.
        text = self._inline(paragraph)
        # A field such as a table of contents ends in a later paragraph.
        text += "".join(unended.shown for unended in self._fields)
        self._fields = outer
        return text

    def _inline(self, element: Xml) -> str:
        name = tag(element)
        if name in UNSEEN or is_on(element, "rPr/vanish"):
            return ""
        if name == "oMath" and any(tag(child) != "r" for child in element):
            return self._shown("[equation]")  # Flattened, a half would read as 12.
        if name == "r":
            return "".join(self._shown(self._piece(element, child)) for child in element)
        text = "".join(map(self._inline, element))
        if name == "hyperlink":
            address = self.addresses.get(element.get(_RELATIONSHIP), "")
            return _link(text, address, element.get(f"{W}anchor", ""))
        return _field_text(element.get(f"{W}instr", ""), text) if name == "fldSimple" else text

    def _shown(self, text: str) -> str:
        """Text inside a field is held back until the field ends."""
        if not self._fields:
            return text
        self._fields[-1].shown += text
        return ""

    def _piece(self, run: Xml, element: Xml) -> str:
        text = self._in_run(element)
        # A field's text was styled by the runs that it came from.
        return text if tag(element) == "fldChar" else _styled(run, text)

    def _in_run(self, element: Xml) -> str:
        match name := tag(element):
            case "t":
                return str(element.text or "")
            case "txbxContent":
                return "".join(f"\n{block}\n" for block in self.blocks(element))
            case "footnoteReference" | "endnoteReference":
                note = name.removesuffix("Reference"), element.get(f"{W}id")
                return f"[^{self.notes.setdefault(note, len(self.notes) + 1)}]"
            case "instrText" if self._fields:
                self._fields[-1].instruction += element.text or ""
            case "fldChar" if element.get(f"{W}fldCharType") == "begin":
                self._fields.append(_Field(shown=_form_answer(element)))
            case "fldChar" if element.get(f"{W}fldCharType") == "end" and self._fields:
                ended = self._fields.pop()
                return _field_text(ended.instruction, ended.shown)
            case _ if name not in UNSEEN:
                return _CHARACTERS.get(name) or "".join(map(self._in_run, element))
        return ""

    def _table(self, table: Xml) -> str:
        rows = (row for row in within(table, "tr") if value(row, "trPr/del") is None)
        return "\n".join(f"| {' | '.join(self._cells(row))} |" for row in rows)

    def _cells(self, row: Xml) -> Iterator[str]:
        """One for each column, so that each value stays under its heading."""
        yield from [""] * _columns(row, "trPr/gridBefore")
        for cell in within(row, "tc"):
            if value(cell, "tcPr/vMerge") in ("", "continue"):
                yield MERGED_WITH_ABOVE
            elif value(cell, "tcPr/hMerge") in ("", "continue"):
                yield MERGED_WITH_LEFT
            else:
                yield cell_text(" / ".join(self.blocks(cell)))
            yield from [MERGED_WITH_LEFT] * (_columns(cell, "tcPr/gridSpan") - 1)


def _columns(element: Xml, path: str) -> int:
    return min(int(value(element, path) or 0), 63)  # The most that Word allows.


def _styled(run: Xml, text: str) -> str:
    if text.strip() and (is_on(run, "rPr/strike") or is_on(run, "rPr/dstrike")):
        return f"~~{text}~~"
    # Run together, ten to the ninth would read as 109.
    raised = value(run, "rPr/vertAlign") == "superscript"
    return f"^{text}" if raised and re.match(r"[-−]?\d", text) else text


def _form_answer(start: Xml) -> str:
    """A form's tick box or menu holds its answer in its settings, and has no text."""
    if value(start, "ffData/checkBox") is not None:
        state = "default" if value(start, "ffData/checkBox/checked") is None else "checked"
        return "☒" if is_on(start, f"ffData/checkBox/{state}") else "☐"
    entries = [str(entry.get(f"{W}val", "")) for entry in start.iter(f"{W}listEntry")]
    chosen = int(value(start, "ffData/ddList/result") or value(start, "ffData/ddList/default") or 0)
    return "".join(entries[chosen : chosen + 1])


def _field_text(instruction: str, shown: str) -> str:
    address = re.match(r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\]\S*))', instruction, re.IGNORECASE)
    if not address:
        return shown
    anchor = re.search(r'\\l\s+"([^"]*)"', instruction)
    return _link(shown, address[1] or address[2] or "", anchor[1] if anchor else "")


def _link(text: str, address: str, anchor: str) -> str:
    """A link to a place in the same file has no address, and is plain text."""
    words = text.strip()
    target = f"{address}#{anchor}" if anchor else address
    if not address or not words or words in (target, target.removeprefix("mailto:")):
        return text
    return text.replace(words, f"[{words}]({target.replace(' ', '%20')})", 1)
