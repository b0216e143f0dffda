"""The readable text of a web page, as Markdown."""

import re

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from ..errors import InputError
from ..material import Source

MAX_BYTES = 5_000_000
_FURNITURE = (
    "head, script, style, noscript, template, svg, iframe, nav, [role=navigation], [hidden]"
)


def read_html(data: bytes, name: str, charset: str | None = None) -> Source:
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_BYTES / 1e6:g} MB for a web page. "
            "Save the part that matters as text."
        )
    page = BeautifulSoup(data, "html.parser", from_encoding=charset)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for element in page.select(_FURNITURE):
        element.extract()
    for raised in page.select("sup"):  # Run together, ten to the ninth would read as 109.
        raised.insert(0, "^")
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["a", "img", "b", "strong", "i", "em"],
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        text = converter.convert_soup(page.select_one("main") or page)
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
        left_out="Navigation, pictures, link targets and what scripts would add are left out.",
    )
