"""FHIR's JSON, read leniently: real records are often not quite valid."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from ...files.documents import MAX_DEPTH, Malformed, load_json

Resource = dict[str, JsonValue]
_CHOICES = (
    *("", "Quantity", "CodeableConcept", "String", "Boolean", "Integer", "Range", "Ratio", "Age"),
    *("SampledData", "Time", "Date", "DateTime", "Instant", "Period", "Timing", "Attachment"),
    "Duration",
)


@dataclass(frozen=True, eq=False)
class Element:
    """A place in a resource. One that is absent, or of an unexpected shape, is empty."""

    value: JsonValue = None

    def __getitem__(self, name: str) -> "Element":
        return Element(self.value.get(name) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Element"]:
        """Its items, or itself alone: the same field repeats in one type and not in another."""
        items = self.value if isinstance(self.value, list) else [self.value]
        return (Element(item) for item in items if item is not None)

    def __bool__(self) -> bool:
        return self.value not in (None, "", [], {})

    def __str__(self) -> str:
        """On one line, so that a record's text cannot pass for a heading of the summary."""
        if isinstance(self.value, dict | list | None):
            return ""
        return " ".join(str(self.value).encode(errors="replace").decode().split())

    @property
    def first(self) -> "Element":
        return next(iter(self), Element())

    @property
    def kind(self) -> str:
        return str(self["resourceType"])

    @property
    def key(self) -> str:
        """Such as Patient/12."""
        return f"{self.kind}/{self['id']}"

    def either(self, stem: str) -> "Element":
        """A field by its name, or by the stem of a choice such as `value[x]`."""
        names = self.value if isinstance(self.value, dict) else {}
        return next((self[stem + each] for each in _CHOICES if stem + each in names), Element())


def parse(text: str) -> Element:
    """Raises `Malformed`."""
    value = load_json(text)
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            *(item for each in level if isinstance(each, dict) for item in each.values()),
            *(item for each in level if isinstance(each, list) for item in each),
        ]
        if not level:
            return Element(value)
    raise Malformed(f"nested more than {MAX_DEPTH} levels deep")
