"""Word files made from pieces of XML."""

import io
from pathlib import Path

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

SAVED = Path(__file__).parent / "sources" / "saved"
"""Invented documents, as LibreOffice Writer saved them."""


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def word(*paragraphs, numbering=""):
    document = docx.Document()
    for xml in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    document.part.numbering_part.element.extend(parse_xml(f"<a {nsdecls('w')}>{numbering}</a>"))
    return saved(document.save)


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"
