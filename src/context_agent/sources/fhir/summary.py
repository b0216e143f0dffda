"""FHIR data as a dated summary that says what it leaves out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date

from ..._support.errors import InputError
from ...core.material import Source
from ...files.documents import Malformed
from . import wording
from .bundle import Bundle, next_link, shortfall
from .chart import Chart
from .client import CHART, ID, FhirClient
from .element import Element, parse

MAX_PATIENTS = 20
MAX_LISTED = 200
_SHORT_ID = 6
_CLINICAL = "|".join(("Patient", "Medication[A-Z][a-z]+", *CHART))
LOOKS_LIKE_FHIR = re.compile(rf'\s*[{{\[].*?"resourceType"\s*:\s*"(Bundle|{_CLINICAL})"', re.DOTALL)


def _together(contents: Iterable[Element]) -> Bundle:
    bundle = Bundle()
    for content in contents:
        bundle.add(content)
        one_page = ["This is one page of a search that has more."]
        bundle.gaps += one_page if next_link(content) else shortfall(content)
    return bundle


def _summary(bundle: Bundle, name: str) -> Source:
    """As a record if it holds a patient's, or else one resource a line."""
    patients = [each for each in bundle.matches if each.kind == "Patient"]
    subjects = {bundle.subject(each) for each in bundle.resources if each.kind != "Patient"}
    if subjects.isdisjoint(map(bundle.subject, patients)):
        return _listing(bundle, name)
    if len(patients) > MAX_PATIENTS:
        raise InputError(f"{name} has more than {MAX_PATIENTS} patients. Give a part of it.")
    return _records(bundle, patients, name, read_on=None)


def summary_of_json(text: str, name: str) -> Source | None:
    """`None` unless the text is FHIR about patients: a resource, a list, or one on each line.

    A questionnaire or a value set is better read as it is.
    """
    if not LOOKS_LIKE_FHIR.match(text):
        return None
    lines = [line for line in text.split("\n") if line.strip()]
    is_bulk = all(line.startswith("{") and line.rstrip().endswith("}") for line in lines)
    try:
        values = [parse(each) for each in (lines if is_bulk else [text])]
    except Malformed as error:
        if text.lstrip()[1:].lstrip()[:1] not in ('"', "{"):
            return None  # Prose that starts with a bracket.
        raise InputError(f"{name} looks like FHIR, and is not valid JSON: {error}.") from None
    items = [item for value in values for item in value]
    if not all(item.kind for item in items):
        return None
    bundle = _together(items)
    clinical = (re.fullmatch(_CLINICAL, r.kind) or bundle.subject(r) for r in bundle.resources)
    return _summary(bundle, name) if any(clinical) or not bundle.resources else None


async def read_server(client: FhirClient, query: str, most: int = MAX_LISTED) -> Source:
    """`Patient/ID` is that patient's whole record, and anything else a search."""
    query = query.strip().removeprefix("/")
    name = f"fhir:{query}"
    if patient := re.fullmatch(rf"Patient/({ID})(/\$everything)?", query):
        record = await client.record(patient[1])
        return _records(record, record.resources[:1], name, read_on=date.today())
    return _listing(await client.find(query, most), name, most)


def _listing(bundle: Bundle, name: str, most: int = MAX_LISTED) -> Source:
    left_out = Counter[str]()
    matches = _without_errors(bundle.matches, left_out)
    included = _without_errors([r for r in bundle.resources if r in bundle.included], left_out)
    subjects = {bundle.subject(each) for each in matches + included if each.kind != "Medication"}
    about = subjects.pop() if len(subjects) == 1 else ""
    found = f"{len(matches) or 'none'} {'read' if bundle.gaps else 'found'}"
    cut = f", of which only the first {most} are listed" if len(matches) > most else ""
    lines = [f"FHIR resources{about and f' about {about}'}: {found}{cut}"]
    lines += _listed(matches, bundle, left_out, about, most)
    if included:
        lines += ["\nIncluded with them:", *_listed(included, bundle, left_out, about, most)]
    return _source(name, lines, bundle, left_out)


def _listed(
    resources: list[Element],
    bundle: Bundle,
    left_out: Counter[str],
    about: str = "",
    most: int = MAX_LISTED,
) -> list[str]:
    left_out.update(f"{each.kind} after the first {most}" for each in resources[most:])
    lines = []
    for each in resources[:most]:
        when = wording.dated(each, to_the_second=True) if wording.time(each) else ""
        whose = "" if each.kind == "Patient" or about else bundle.subject(each)
        line = wording.joined(
            [wording.described(each, bundle), when, whose and f"of {whose}"], "; "
        )
        lines.append(f"- {line} [{wording.joined([each.kind, bundle.identity(each)], '/')}]")
    return lines


def _records(bundle: Bundle, patients: list[Element], name: str, read_on: date | None) -> Source:
    left_out = Counter[str]()
    by_subject = defaultdict(list)
    for resource in _without_errors(bundle.resources, left_out):
        if resource not in patients:
            by_subject[bundle.subject(resource)].append(resource)
    ids = _short_ids(bundle)
    lines = [
        f"A summary of FHIR data{f', read on {read_on}' if read_on else ''}. "
        "In [brackets] is each resource's id, or the start of a UUID."
    ]
    for patient in patients:
        own = by_subject.pop(bundle.subject(patient), [])
        day = str(read_on or max(map(wording.moment, own), default=wording.UNDATED).date())
        heading = f"\n# {bundle.subject(patient)}: {wording.described(patient, bundle)}"
        nothing = "no entries on the server" if read_on else "no entries in this data"
        lines.append(heading + _age(patient, day, "" if read_on else ", the latest entry's date"))
        lines += Chart(bundle, own, nothing, ids, left_out).lines()
    strays = [resource for resources in by_subject.values() for resource in resources]
    # An allergy with a broken reference is neither dropped nor pinned on someone.
    unlinked = [each for each in strays if each.kind in CHART]
    if read_on:  # The server may have ignored the search's patient.
        unlinked = [each for each in unlinked if not bundle.subject(each)]
    if unlinked:
        lines += ["\n# Not linked to a patient above", *_listed(unlinked, bundle, left_out)]
    shown = set(unlinked)
    left_out.update(each.kind for each in strays if each not in shown and each.kind != "Medication")
    return _source(name, lines, bundle, left_out)


def _age(patient: Element, day: str, which: str) -> str:
    born = str(patient["birthDate"])
    if day == str(wording.UNDATED.date()):
        return ""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", born) or patient.either("deceased").value:
        return f"; as of {day}{which}"
    return f"; aged {int(day[:4]) - int(born[:4]) - (day[5:] < born[5:])} on {day}{which}"


def _without_errors(resources: list[Element], left_out: Counter[str]) -> list[Element]:
    kept = [each for each in resources if "entered-in-error" not in wording.statuses(each)]
    left_out["entered in error"] += len(resources) - len(kept)
    return kept


def _short_ids(bundle: Bundle) -> dict[Element, str]:
    """A UUID costs over 20 tokens. Its start stands for it, unless another id starts so too."""
    ids = {resource: bundle.identity(resource) for resource in bundle.resources}
    starts = Counter(each[:_SHORT_ID] for each in ids.values())
    for resource, each in ids.items():
        is_uuid = re.fullmatch(r"[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}", each)
        short = each[:_SHORT_ID] if is_uuid and starts[each[:_SHORT_ID]] == 1 else each
        ids[resource] = short and f" [{short}]"
    return ids


def _source(name: str, lines: list[str], bundle: Bundle, left_out: Counter[str]) -> Source:
    counts = "".join(f"{count} {what}, " for what, count in left_out.most_common() if count)
    gaps = [f"INCOMPLETE: {gap}" for gap in dict.fromkeys(bundle.gaps)]
    notes = [
        *dict.fromkeys(bundle.warnings),
        f"Left out: {counts}codes, contact details, attachments and other fields. "
        "Long decimals are rounded.",
    ]
    text = "\n".join([*gaps, *lines, "", *notes])
    return Source(name=name, text=text, left_out=" ".join([*gaps, *notes]))
