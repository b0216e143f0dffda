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
from .pdf_page import Loss, Page, read_page

MAX_PAGES = 1000

# Without a handler, each flaw that pypdf reads past would be printed on the user's terminal.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(data: bytes, name: str, *, labelled: bool) -> Source:
    try:
        reader = PdfReader(io.BytesIO(data))
        pages = list(_pages(reader, name))
        fields = list(_filled_fields(reader))
    except FileNotDecryptedError:
        raise InputError(f"{name} is encrypted. Save a copy without a password.") from None
    except InputError:
        raise
    except Exception as error:  # A damaged file makes pypdf raise errors of every kind.
        raise InputError(
            f"{name} cannot be read as a PDF ({str(error)[:100]}). Save or download it again."
        ) from None
    if not any(page.text for page in pages):
        raise InputError(f"{name} has no text, and may be a scan. Run OCR on it first.")
    parts = [
        f"[Page {number}]\n{page.text}" if labelled and len(pages) > 1 else page.text
        for number, page in enumerate(pages, 1)
        if page.text
    ]
    if fields:
        parts.append("\n".join(["[Form fields]", *fields] if labelled else fields))
    left_out = [
        loss.value.format(pages=_ranges(numbers))
        for loss in Loss
        if (numbers := [number for number, page in enumerate(pages, 1) if loss in page.losses])
    ]
    # A broken font can map to half of a surrogate pair, which no JSON request can carry.
    text = "\n\n".join(parts).encode(errors="replace").decode()
    return Source(name=name, text=text, left_out=" ".join(left_out))


def _pages(reader: PdfReader, name: str) -> Iterator[Page]:
    if len(reader.pages) > MAX_PAGES:
        raise InputError(f"{name} has more than {MAX_PAGES:,} pages. Give a part of it.")
    size = 0
    for page in map(read_page, reader.pages):
        size += len(page.text)
        if size > MAX_CHARACTERS:
            raise InputError(
                f"{name} has more than {MAX_CHARACTERS:,} characters. Give a part of it."
            )
        yield page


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
