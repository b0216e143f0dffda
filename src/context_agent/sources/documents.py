"""PDF and Word files, as text."""

import re
from pathlib import Path

from .._support.errors import InputError, missing_extra
from ..core.material import Source
from ..files.text import MAX_BYTES as MAX_CHARACTERS
from ..files.text import read_bytes

MAX_BYTES = 50_000_000
_PDF = b"%PDF-"
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_RTF = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf\d")
_OPEN_DOCUMENT = b"mimetypeapplication/vnd.oasis.opendocument"
_START = 1024
_SUFFIXES = (".pdf", ".docx", ".doc")


def is_document(path: Path) -> bool:
    """Whether `read_document` is the reader for it. Nothing is taken from a pipe."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return starts_as_document(file.read(_START))
    except OSError:
        return False


def starts_as_document(data: bytes) -> bool:
    return data.startswith((_PDF, _ZIP, _OLD_OFFICE)) or bool(_RTF.match(data))


def read_document(path: Path) -> Source:
    """Read a PDF or Word file as an input, or raise `InputError`."""
    return parse_document(read_bytes(path, MAX_BYTES), path.name)


def parse_document(data: bytes, name: str, *, labelled: bool = False) -> Source:
    """The content decides the format, since downloads are often misnamed.

    A source is `labelled` with its pages, headers and footers. An input is not: it may be a draft,
    in which a label would be counted, judged and copied as the author's words.
    """
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(f"{name} is encrypted. Save a copy without a password.")
    if _RTF.match(data):
        raise InputError(f"{name} is in Rich Text Format (RTF). Save it as .docx or plain text.")
    if data.startswith(_ZIP) and _OPEN_DOCUMENT in data[:_START]:
        raise InputError(f"{name} is an OpenDocument file. Save it as .docx or PDF.")
    if data.startswith(_OLD_OFFICE):
        raise InputError(f"{name} is in an old Office format. Save it as .docx or PDF.")
    try:
        if data.startswith(_ZIP):
            from .word.reading import read_word as read
        elif _PDF in data[:_START]:
            from .pdf import read_pdf as read
        else:
            raise InputError(
                f"{name} is neither a PDF nor a Word file inside. "
                "Save it again, or name it .txt if it is plain text."
            )
    except ImportError:
        raise missing_extra("documents", f"Reading {name}") from None
    source = read(data, name, labelled=labelled)
    if len(source.text) > MAX_CHARACTERS:
        raise InputError(f"{name} has more than {MAX_CHARACTERS:,} characters. Give a part of it.")
    return source
