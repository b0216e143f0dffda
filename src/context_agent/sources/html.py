"""The readable text of a web page, as Markdown."""

import re

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from .._support.errors import InputError
from ..core.material import Source
from ..files.text import decode
from .web import recoded

MAX_BYTES = 5_000_000
MAX_COLUMNS = 100
_FURNITURE = (
    "title, script, style, noscript, template, svg, iframe, nav, [role=navigation], [hidden]"
)


def read_html(data: bytes, name: str, charset: str | None = None) -> Source:
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_BYTES / 1e6:g} MB for a web page. "
            "Save the part that matters as text."
        )
    data = recoded(data, charset or EncodingDetector.find_declared_encoding(data, is_html=True))
    # Python's own parser runs cells together where their end tags are left out, as HTML allows.
    page = BeautifulSoup(decode(data, name, len(data)).text, "lxml")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for element in page.select(_FURNITURE):
        element.extract()
    for raised in page.select("sup"):  # Run together, ten to the ninth would read as 109.
        raised.insert(0, "^")
    for table in page.select("table:has([rowspan])"):
        _fill_row_spans(table)
    main = page.select_one("main")
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["a", "img", "b", "strong", "i", "em"],
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        text = converter.convert_soup(main or page)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply. Save it as text or PDF.") from None
    text = re.sub(r"\n{3,}", "\n\n", text).strip()
    if not text:
        raise InputError(
            f"{name} has no text, and may need JavaScript. Save it from a browser as PDF."
        )
    return Source(
        name=name,
        text=text if title in text else f"{title}\n\n{text}",
        left_out=f"Left out: {'all but the main part, ' if main else ''}navigation, hidden parts, "
        "pictures, link targets and what scripts would add.",
    )


def _fill_row_spans(table: Tag) -> None:
    """Put an empty cell below a merged one, so that each value stays under its heading."""
    last_rows: dict[int, int] = {}
    for number, row in enumerate(table.select(":scope > tr, :scope > * > tr")):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while last_rows.get(column, -1) >= number:
                cell.insert_before(Tag(name="td"))
                column += 1
            end = min(column + _span(cell, "colspan"), MAX_COLUMNS)
            last_rows |= dict.fromkeys(range(column, end), number + _span(cell, "rowspan") - 1)
            column = end


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, "")).strip()[:5]
    return max(int(value), 1) if value.isdecimal() else 1
