"""Reads the summary that a FHIR source becomes, so that checks see what the model sees."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from context_agent import InputError, Source

DAY = r"\d{4}-\d\d-\d\d"


class Entry(NamedTuple):
    day: date
    id: str
    section: str
    text: str


class Record(NamedTuple):
    patient: str
    as_of: date
    """Today for a server, and the date of the latest entry for a file."""
    entries: list[Entry]
    """Those that have a full date."""


def diabetes_record(source: Source) -> Record:
    headings = re.findall(r"^# (Patient/[^:\s]+): (.*)", source.text, re.MULTILINE)
    if len(headings) != 1 or not (as_of := re.search(f"(?:on|as of) ({DAY})", headings[0][1])):
        raise InputError(
            f"{source.name} is not one patient's dated record. Give a bundle, or fhir:Patient/ID."
        )
    if "INCOMPLETE" in source.left_out:
        raise InputError(f"A part of a record is not enough to go on. {source.left_out}")
    conditions = source.text.partition("\nCurrent conditions:")[2].partition("\n\n")[0]
    if not re.search(r"(?<!pre-)\bdiabetes(?! insipidus)", conditions, re.IGNORECASE):
        raise InputError(f"This example is about diabetes, which {source.name} does not list.")
    own = source.text.partition("\n# Not linked")[0]
    return Record(headings[0][0], date.fromisoformat(as_of[1]), list(entries(own)))


def entries(summary: str) -> Iterator[Entry]:
    for section in summary.split("\n\n"):
        title, *lines = section.splitlines() or [""]
        above = None  # Results stand under their date, and other entries end with theirs.
        for line in lines:
            if not line.startswith("- "):
                above = re.match(f"(?:recorded )?({DAY})", line)
            elif entry := re.fullmatch(r"- (.*) \[(\S+)\]", line):
                days = [above[1]] if above else re.findall(f"; (?:recorded )?({DAY})", line)
                if days:
                    yield Entry(date.fromisoformat(days[-1]), entry[2], title, entry[1])
