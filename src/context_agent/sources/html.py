"""The readable text of a web page, as Markdown."""

import re
from textwrap import indent

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from .._support.errors import InputError
from ..core.material import Source
from ..files.text import decode
from .markdown import MERGED_WITH_ABOVE, MERGED_WITH_LEFT, cell_text, numeral
from .web import recoded

MAX_BYTES = 5_000_000
MAX_COLUMNS = 100
_FURNITURE = (
    "title, script, style, noscript, template, svg, iframe, nav, [role=navigation], [hidden]"
)
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)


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
    for element in page.find_all(style=_NOT_DISPLAYED):
        element.extract()
    for struck in page.select("strike"):
        struck.name = "del"
    for raised in page.select("sup"):  # Run together, ten to the ninth would read as 109.
        raised.insert(0, "^")
    for table in page.select("table:has([rowspan], [colspan])"):
        _split_merged_cells(table)
    for listing in page.select("ol"):
        _number_items(listing)
    main = page.select_one("main")
    converter = _Converter(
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


class _Converter(MarkdownConverter):
    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {cell_text(text)} |"

    convert_th = convert_td

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        marker = f"{el.get('data-marker', '-')} "
        lines = indent(text.strip(), " " * len(marker)).lstrip()
        return f"{marker}{lines}\n" if lines else "\n"


def _number_items(listing: Tag) -> None:
    """As a browser does, since the text may refer to "step 3" or "item b"."""
    items = listing.find_all("li", recursive=False)
    step, first = (-1, len(items)) if listing.has_attr("reversed") else (1, 1)
    number = _number(listing, "start", first)
    for item in items:
        number = _number(item, "value", number)
        item["data-marker"] = f"{numeral(number, str(listing.get('type', '1')))}."
        number += step


def _split_merged_cells(table: Tag) -> None:
    """Give each column a cell in each row, so that each value stays under its heading."""
    last_rows: dict[int, int] = {}
    for number, row in enumerate(table.select(":scope > tr, :scope > * > tr")):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while last_rows.get(column, -1) >= number:
                cell.insert_before(_cell(cell.name, MERGED_WITH_ABOVE))
                column += 1
            width = max(min(_number(cell, "colspan", 1), MAX_COLUMNS - column), 1)
            last_row = number + _number(cell, "rowspan", 1) - 1
            last_rows |= dict.fromkeys(range(column, min(column + width, MAX_COLUMNS)), last_row)
            cell.attrs.pop("colspan", None)
            for _ in range(width - 1):
                cell.insert_after(_cell(cell.name, MERGED_WITH_LEFT))
            column += width
        merged = [at for at, last_row in last_rows.items() if last_row >= number]
        for at in range(column, max(merged, default=-1) + 1):
            row.append(_cell("td", MERGED_WITH_ABOVE if at in merged else ""))


def _cell(name: str, text: str) -> Tag:
    cell = Tag(name=name)
    cell.string = text
    return cell


def _number(element: Tag, attribute: str, default: int) -> int:
    value = str(element.get(attribute, "")).strip()[:5]
    return int(value) if value.isdecimal() else default
