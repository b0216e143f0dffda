"""Finding things in Word's XML."""

from collections.abc import Iterator
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# A `Fallback` repeats its neighbour for older versions of Word.
UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}

Xml = Any  # lxml has no types.


def tag(element: Xml) -> str:
    return str(element.tag).rpartition("}")[2]


def value(element: Xml, path: str) -> str | None:
    """A property's value: "" if it is there without one, and `None` if it is absent."""
    found = element.find("/".join(W + step for step in path.split("/")))
    return None if found is None else str(found.get(f"{W}val", ""))


def is_on(element: Xml, path: str) -> bool:
    return value(element, path) in ("", "1", "true", "on")


def within(parent: Xml, *tags: str) -> Iterator[Xml]:
    """The nearest elements with these tags, through wrappers such as content controls."""
    for child in parent:
        if tag(child) in tags:
            yield child
        elif tag(child) not in UNSEEN:
            yield from within(child, *tags)


def by_id(parent: Xml, name: str, id_attribute: str) -> dict[str, Xml]:
    return {child.get(W + id_attribute): child for child in parent.iterfind(W + name)}
