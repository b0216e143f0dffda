"""List the overdue care of a person with diabetes, from a FHIR bundle or fhir:Patient/ID.

Code finds each item in the record by its English name and does the date arithmetic, and the model
must agree with it. The schedule is a sample: intervals are shorter for a person who is off target.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from patient_record import Entry, Record, diabetes_record
from prompt_runner import Brief, checked, draft_for, main

from context_agent import Source

PROMPT = """\
Write a care-gap report for this patient's nurse, with one line for each of these, and no others: \
{items}. A line starts with that name, has the date and [id] of its latest entry, and says \
CURRENT, OVERDUE or NO RECORD, as the schedule decides. Then say what to arrange next."""


class Item(NamedTuple):
    name: str
    months: int
    recorded_as: str

    def cutoff(self, today: date) -> date:
        """The earliest day on which care still counts."""
        year, month = divmod(12 * today.year + today.month - 1 - self.months, 12)
        return date(year, month + 1, min(today.day, monthrange(year, month + 1)[1]))


SCHEDULE = [
    Item("HbA1c", 6, r"A1c"),
    Item("eGFR", 12, r"glomerular filtration|\beGFR"),
    Item("Urine albumin", 12, r"albumin.{1,4}creatinine|\buACR"),
    Item("Foot exam", 12, r"foot exam"),
    Item("Eye exam", 24, r"(?:eye|retinal) exam|retinopathy screening"),
]
RULING = r"\b(?:CURRENT|OVERDUE|NO RECORD)\b"


def latest(item: Item, record: Record) -> Entry | None:
    """An order is not care that was given, and neither is a cancelled test."""
    done = [
        entry
        for entry in record.entries
        if entry.section.startswith(("Results", "Reports", "Procedures"))
        and re.search(item.recorded_as, entry.text, re.IGNORECASE)
        and not re.search("not-done|cancelled|stopped|preparation|registered|no value", entry.text)
    ]
    return max(done, default=None)


def ruling(item: Item, record: Record) -> str:
    if not (entry := latest(item, record)):
        return "NO RECORD"
    return "OVERDUE" if entry.day < item.cutoff(record.as_of) else "CURRENT"


def lines_on(item: Item, report: str) -> list[str]:
    lines = [line for line in report.splitlines() if re.search(RULING, line)]
    return [line for line in lines if re.match(rf"[\W\d]*{item.name}", line, re.IGNORECASE)]


def ruling_faults(record: Record, report: str) -> Iterator[str]:
    for item in SCHEDULE:
        right = ruling(item, record)
        if set(re.findall(RULING, " ".join(lines_on(item, report)))) != {right}:
            yield f"the line that starts with {item.name} must say {right}"


def evidence_faults(record: Record, report: str) -> Iterator[str]:
    for item in SCHEDULE:
        said = " ".join(lines_on(item, report))
        words = re.findall(r"\w(?:[\w.-]*\w)?", said)
        if (entry := latest(item, record)) and not {str(entry.day), entry.id} <= set(words):
            yield f"the line that starts with {item.name} must give {entry.day} [{entry.id}]"


def brief(source: Source) -> Brief:
    record = diabetes_record(source)
    items = "\n".join(
        f"{item.name}: every {item.months} months, so overdue if before {item.cutoff(record.as_of)}"
        for item in SCHEDULE
    )
    schedule = Source(name=f"Schedule of diabetes care. Today is {record.as_of}.", text=items)
    checks = [
        checked(
            "rulings_follow",
            "Each item is CURRENT, OVERDUE or NO RECORD, as its date shows",
            partial(ruling_faults, record),
        ),
        checked(
            "cites_the_record",
            "Each item on record has the date and id of its latest entry",
            partial(evidence_faults, record),
        ),
    ]
    label = draft_for("This is not medical advice. A qualified clinician")
    prompt = PROMPT.format(items=", ".join(item.name for item in SCHEDULE))
    return Brief(prompt, checks, sources=[source, schedule], label=label)


if __name__ == "__main__":
    main(brief, "patient.json", __doc__)
