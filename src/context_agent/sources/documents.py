"""PDF and Word files, as text."""

from pathlib import Path

from .._support.errors import InputError, missing_extra
from ..core.material import Source
from ..files.text import MAX_BYTES as MAX_CHARACTERS
from ..files.text import read_bytes

MAX_BYTES = 50_000_000
_PDF = b"%PDF-"
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_RTF = b"{\\rtf"
_SUFFIXES = (".pdf", ".docx", ".doc")


def is_document(path: Path) -> bool:
    """Whether `read_document` is the reader for it. Nothing is taken from a pipe."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return starts_as_document(file.read(len(_PDF)))
    except OSError:
        return False


def starts_as_document(data: bytes) -> bool:
    return data.startswith((_PDF, _ZIP, _OLD_OFFICE))


def read_document(path: Path) -> Source:
    """Read a PDF or Word file, or raise `InputError`."""
    return parse_document(read_bytes(path, MAX_BYTES), path.name)


def parse_document(data: bytes, name: str) -> Source:
    """The content decides the format, since downloads are often misnamed."""
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(f"{name} is encrypted. Save a copy without a password.")
    if data.startswith((_OLD_OFFICE, _RTF)):
        raise InputError(f"{name} is in an old Office format. Save it as .docx or PDF.")
    try:
        if data.startswith(_ZIP):
            from .word import read_word as read
        elif _PDF in data[:1024]:
            from .pdf import read_pdf as read
        else:
            raise InputError(
                f"{name} is neither a PDF nor a Word file inside. "
                "Save it again, or name it .txt if it is plain text."
            )
    except ImportError:
        raise missing_extra("documents", f"Reading {name}") from None
    source = read(data, name)
    if len(source.text) > MAX_CHARACTERS:
        raise InputError(f"{name} has more than {MAX_CHARACTERS:,} characters. Give a part of it.")
    return source
