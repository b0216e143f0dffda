"""The text of a PDF, page by page."""

import io
import logging
from collections.abc import Iterator
from itertools import groupby

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError

from .._support.errors import InputError
from ..core.material import Source
from ..files.text import MAX_BYTES as MAX_CHARACTERS

MAX_PAGES = 1000
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": ""})

# Without a handler, each flaw that pypdf reads past would be printed on the user's terminal.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(data: bytes, name: str) -> Source:
    try:
        reader = PdfReader(io.BytesIO(data))
        pages = list(_pages(reader, name))
        fields = list(_filled_fields(reader))
        pictured = [n for n, page in enumerate(reader.pages, 1) if pages[n - 1] and page.images]
    except FileNotDecryptedError:
        raise InputError(f"{name} is encrypted. Save a copy without a password.") from None
    except InputError:
        raise
    except Exception as error:  # A damaged file makes pypdf raise errors of every kind.
        raise InputError(
            f"{name} cannot be read as a PDF ({str(error)[:100]}). Save or download it again."
        ) from None
    if not any(pages):
        raise InputError(f"{name} has no text, and may be a scan. Run OCR on it first.")
    parts = [
        f"[Page {number}]\n{text}" if len(pages) > 1 else text
        for number, text in enumerate(pages, 1)
        if text
    ]
    if fields:
        parts.append("\n".join(["[Form fields]", *fields]))
    left_out = []
    if blank := [number for number, text in enumerate(pages, 1) if not text]:
        left_out.append(f"No text was found on {_ranges(blank)}, which may be scanned.")
    if pictured:
        left_out.append(f"Pictures on {_ranges(pictured)} are left out.")
    # A broken font can map to half of a surrogate pair, which no JSON request can carry.
    text = "\n\n".join(parts).encode(errors="replace").decode()
    return Source(name=name, text=text, left_out=" ".join(left_out))


def _pages(reader: PdfReader, name: str) -> Iterator[str]:
    if len(reader.pages) > MAX_PAGES:
        raise InputError(f"{name} has more than {MAX_PAGES:,} pages. Give a part of it.")
    size = 0
    for page in reader.pages:
        text = page.extract_text().translate(_LIGATURES).strip()
        size += len(text)
        if size > MAX_CHARACTERS:
            raise InputError(
                f"{name} has more than {MAX_CHARACTERS:,} characters. Give a part of it."
            )
        yield text


def _filled_fields(reader: PdfReader) -> Iterator[str]:
    """What was typed into a form is not part of its pages."""
    for key, field in (reader.get_fields() or {}).items():
        value = field.value
        if value and isinstance(value, str | list):
            shown = ", ".join(map(str, value)) if isinstance(value, list) else value
            is_button = field.field_type == "/Btn"
            yield f"{field.alternate_name or key}: {shown.lstrip('/') if is_button else shown}"


def _ranges(pages: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(pages), lambda at: at[1] - at[0])]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {spans}" if pages[1:] else f"page {spans}"
