"""Opening a Word file, and putting its body, notes, headers and footers together."""

import io
import zipfile
from collections.abc import Iterator

import docx
from docx.document import Document
from docx.opc.part import Part
from docx.oxml import OxmlElement, parse_xml

from ..._support.errors import InputError
from ...core.material import Source
from .elements import Xml, by_id
from .lists import Lists
from .text import PartReader

MAX_UNPACKED = 200_000_000
MAX_XML = 30_000_000
_LOST = {
    "pictures and charts": ".//pic:pic | .//c:chart | .//w:object | .//dgm:relIds"
    " | .//*[local-name() = 'imagedata']",
    "comments": ".//w:commentReference",
    "text that tracked changes delete": ".//w:del",
    "hidden text": ".//w:r/w:rPr/w:vanish",
    "characters from symbol fonts": ".//w:sym",
    "equations": ".//m:oMath[*[not(self::m:r)]]",
    "embedded documents": ".//w:altChunk",
}


def read_word(data: bytes, name: str, *, labelled: bool) -> Source:
    """Headers and footers need a label to be told from the body, so they come only with one."""
    try:
        _refuse_a_bomb(data, name)
        file = _WordFile(docx.Document(io.BytesIO(data)))
        blocks = list(file.body_and_notes())
        margins = list(dict.fromkeys(file.margins()))
    except InputError:
        raise
    except Exception:  # zipfile, zlib, lxml and python-docx each have errors of their own.
        raise InputError(
            f"{name} is not a Word document, or is damaged. Save it as .docx or PDF."
        ) from None
    if not blocks:
        raise InputError(f"{name} has no text. If it holds scanned pages, run OCR on it first.")
    lost = [what for what, path in _LOST.items() if file.document.element.xpath(path)]
    if file.lists.changed_numerals:
        lost.append("the style of some lists' numbers, which are given in digits")
    if labelled:
        blocks += [f"[{kind}] {text}" for kind, text in margins]
    else:
        lost += [f"the {kind} “{' '.join(text.split())[:200]}”" for kind, text in margins]
    left_out = f"Left out: {', '.join(lost)}." if lost else ""
    return Source(name=name, text="\n\n".join(blocks), left_out=left_out)


class _WordFile:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.styles = by_id(document.styles.element, "style", "styleId")
        numbering = [xml for _, _, xml in self._parts("numbering")] or [OxmlElement("w:numbering")]
        self.lists = Lists(numbering[0], self.styles)

    def body_and_notes(self) -> Iterator[str]:
        body = self._reader(self.document.part)
        yield from body.blocks(self.document.element.body, headings=True)
        notes = {}
        for kinds, part, xml in self._parts("footnotes", "endnotes"):
            kind, reader = kinds.removesuffix("s"), self._reader(part)
            for note_id, note in by_id(xml, kind, "id").items():
                if number := body.notes.get((kind, note_id)):
                    notes[number] = " ".join(reader.blocks(note))
        yield from (f"[^{number}]: {text}" for number, text in sorted(notes.items()))

    def margins(self) -> Iterator[tuple[str, str]]:
        for kind, part, xml in self._parts("header", "footer"):
            if text := " ".join(self._reader(part).blocks(xml)):
                yield kind, text

    def _parts(self, *kinds: str) -> Iterator[tuple[str, Part, Xml]]:
        for link in self.document.part.rels.values():
            if (kind := link.reltype.rpartition("/")[2]) in kinds:
                yield kind, link.target_part, parse_xml(link.target_part.blob)

    def _reader(self, part: Part) -> PartReader:
        addresses = {key: link.target_ref for key, link in part.rels.items() if link.is_external}
        return PartReader(self.styles, self.lists, addresses)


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
