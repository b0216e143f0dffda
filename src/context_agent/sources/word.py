"""The text of a Word file in reading order, with tracked changes accepted.

python-docx's own `text` skips tracked insertions, content controls and text boxes, so this walks
the XML that it loads.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.document import Document
from docx.oxml import parse_xml

from .._support.errors import InputError
from ..core.material import Source

MAX_UNPACKED = 200_000_000
MAX_XML = 30_000_000
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": "\ufffd"}
# A `Fallback` repeats its neighbour for older versions of Word.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}
_LOST = {
    "pictures and charts": ".//pic:pic | .//c:chart | .//w:object",
    "comments": ".//w:commentReference",
    "text that tracked changes delete": ".//w:del",
    "hidden text": ".//w:r/w:rPr/w:vanish",
    "the numbers of automatic lists": ".//w:numPr",
    "characters from symbol fonts": ".//w:sym",
    "equations": ".//m:oMath[*[not(self::m:r)]]",
    "embedded documents": ".//w:altChunk",
}

Xml = Any  # lxml has no types.


def read_word(data: bytes, name: str) -> Source:
    try:
        _refuse_a_bomb(data, name)
        document = docx.Document(io.BytesIO(data))
        styles = {style.style_id: style.name or "" for style in document.styles}
        body = list(_blocks(document.element.body, styles))
        margins = list(dict.fromkeys(_margins(document)))
    except InputError:
        raise
    except Exception:  # zipfile, zlib, lxml and python-docx each have errors of their own.
        raise InputError(
            f"{name} is not a Word document, or is damaged. Save it as .docx or PDF."
        ) from None
    if not body:
        raise InputError(f"{name} has no text. If it holds scanned pages, run OCR on it first.")
    lost = ", ".join(what for what, path in _LOST.items() if document.element.xpath(path))
    return Source(
        name=name, text="\n\n".join(body + margins), left_out=lost and f"Left out: {lost}."
    )


def _refuse_a_bomb(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        if xml > MAX_XML or sum(part.file_size for part in parts) > MAX_UNPACKED:
            raise InputError(
                f"{name} unpacks to more than the limit of {MAX_XML / 1e6:g} MB of text or "
                f"{MAX_UNPACKED / 1e6:g} MB in all. Give a part of it."
            )
        # A size may be false. Read in small steps, such a part fails before it fills the memory.
        for part in parts:
            with archive.open(part) as file:
                while file.read(1 << 20):
                    pass


def _tag(element: Xml) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Xml, path: str) -> str | None:
    """A property's value: "" if it is there without one, and `None` if it is absent."""
    found = element.find("/".join(_W + step for step in path.split("/")))
    return None if found is None else str(found.get(f"{_W}val", ""))


def _is_on(run: Xml, style: str) -> bool:
    return _value(run, f"rPr/{style}") in ("", "1", "true", "on")


def _within(parent: Xml, *tags: str) -> Iterator[Xml]:
    """The nearest elements with these tags, through wrappers such as content controls."""
    for child in parent:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _UNSEEN:
            yield from _within(child, *tags)


def _blocks(parent: Xml, styles: dict[str, str]) -> Iterator[str]:
    for block in _within(parent, "p", "tbl"):
        text = _paragraph(block, styles) if _tag(block) == "p" else _table(block)
        if text.strip("| \n"):
            yield text


def _paragraph(paragraph: Xml, styles: dict[str, str]) -> str:
    text = _inline(paragraph).replace("~~~~", "").strip()  # Word splits a phrase into runs.
    style = styles.get(_value(paragraph, "pPr/pStyle") or "", "")
    if text and (heading := re.fullmatch(r"Heading ([1-6])|Title", style)):
        return f"{'#' * int(heading[1] or 1)} {text}"
    listed = _value(paragraph, "pPr/numPr/numId") not in (None, "0")
    return f"- {text}" if text and (listed or re.match("List (Bullet|Number)", style)) else text


def _inline(element: Xml) -> str:
    tag = _tag(element)
    if tag in _UNSEEN or _is_on(element, "vanish"):
        return ""
    if tag == "oMath" and any(_tag(child) != "r" for child in element):
        return "[equation]"  # Flattened, a half would read as 12.
    if tag == "t":
        return str(element.text or "")
    if tag == "txbxContent":
        return "".join(f"\n{block}\n" for block in _blocks(element, {}))
    if tag in ("footnoteReference", "endnoteReference"):
        return f"[{tag.removesuffix('Reference')} {element.get(f'{_W}id')}]"
    text = _CHARACTERS.get(tag) or "".join(map(_inline, element))
    if text.strip() and (_is_on(element, "strike") or _is_on(element, "dstrike")):
        return f"~~{text}~~"
    # Run together, ten to the ninth would read as 109.
    raised = _value(element, "rPr/vertAlign") == "superscript"
    return f"^{text}" if raised and re.match(r"[-−]?\d", text) else text


def _table(table: Xml) -> str:
    rows = (row for row in _within(table, "tr") if _value(row, "trPr/del") is None)
    return "\n".join(f"| {' | '.join(_cells(row))} |" for row in rows)


def _cells(row: Xml) -> Iterator[str]:
    """With empty cells beside a merged one, so that each value stays under its heading."""
    yield from [""] * _columns(row, "trPr/gridBefore")
    for cell in _within(row, "tc"):
        yield " ".join(" / ".join(_blocks(cell, {})).split())
        yield from [""] * (_columns(cell, "tcPr/gridSpan") - 1)


def _columns(element: Xml, path: str) -> int:
    return min(int(_value(element, path) or 0), 63)  # The most that Word allows.


def _margins(document: Document) -> Iterator[str]:
    for link in document.part.rels.values():
        kind = link.reltype.rpartition("/")[2]
        if kind in ("header", "footer", "footnotes", "endnotes"):
            root = parse_xml(link.target_part.blob)
            for part in root if kind.endswith("notes") else [root]:
                if text := " ".join(_blocks(part, {})):
                    label = f"{kind.removesuffix('s')} {part.get(f'{_W}id', '')}".strip()
                    yield f"[{label}] {text}"
