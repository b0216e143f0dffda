"""One resource as one line: what it is, and everything that changes what that means."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from math import floor, log10

from .bundle import Bundle
from .element import Element

MAX_TEXT = 500
UNDATED = datetime.min.replace(tzinfo=UTC)
_NAMES = ("code", "vaccineCode", "medicationCodeableConcept", "title", "description", "name")
_VAGUER_NAMES = ("type", "relationship", "category", "class")
_DATES = ("effective", "onset", "performed", "occurrence", "authoredOn", "period", "start")
_RECORDING_DATES = ("whenHandedOver", "recordedDate", "dateAsserted", "issued", "date", "created")
_STATUSES = ("status", "lifecycleStatus", "clinicalStatus", "verificationStatus", "intent")
_UNREMARKABLE = {"final", "finished", "confirmed", "order", "active"}
_DETAILS = {
    "interpretation": "flagged",
    "referenceRange": "reference range",
    "criticality": "criticality",
    "severity": "severity",
    "bodySite": "site",
    "abatement": "ended",
    "statusReason": "because",
    "reasonCode": "for",
    "outcome": "outcome",
    "conclusion": "conclusion:",
    "conclusionCode": "conclusion:",
    "achievementStatus": "achievement",
    "note": "note:",
}
_PERIODS = {"s": "second", "h": "hour", "d": "day", "wk": "week", "mo": "month", "a": "year"}


def joined(parts: Iterable[str], between: str = ", ") -> str:
    return between.join(part for part in parts if part)


def words(element: Element) -> str:
    """A value of any of FHIR's data types, which its fields give away."""
    match element.value:
        case list():
            return joined(map(words, element))
        case bool(truth):
            return "yes" if truth else "no"
        case float(number):
            return _rounded(number)
        case {"value": _}:
            amount = f"{element['comparator']}{words(element['value'])}"
            return joined([amount, unit(element)], " ")
        case {"low": _, "high": _}:
            return f"{words(element['low'])} to {words(element['high'])}"
        case {"low": _}:
            return f"at least {words(element['low'])}"
        case {"high": _}:
            return f"at most {words(element['high'])}"
        case {"numerator": _}:
            return f"{words(element['numerator'])} : {words(element['denominator'])}"
        case {"start": _} | {"end": _}:
            return f"from {words(element['start']) or '?'} to {words(element['end']) or '?'}"
        case dict():
            codings = list(element["coding"] or element)
            said = [element["text"], *(c["display"] for c in codings), *map(_coded, codings)]
            # SNOMED's tags tell a reader nothing.
            tag = r" \((disorder|finding|procedure|situation|substance)\)$"
            return re.sub(tag, "", words(next(filter(None, said), Element())))
    text = re.sub(r"^(\d{4}-\d\d-\d\d)T[\d:.+Z-]+$", r"\1", str(element))
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… (cut short)"


def _coded(coding: Element) -> Element:
    """A bare 44054006 means nothing without its system."""
    system = str(coding["system"])
    if re.search(r"\d", str(coding["code"])) and system:
        return Element(f"code {coding['code']} of {system}")
    return coding["code"]


def _rounded(number: float) -> str:
    """Only digits that no instrument gave are dropped: 6.499 stays as it is."""
    if not 0 < abs(number) < 1e15 or float(f"{number:.7g}") == number:
        return str(number)
    return f"{number:.{max(0, 3 - floor(log10(abs(number))))}f}"


def unit(quantity: Element) -> str:
    return str(quantity["unit"] or quantity["code"])


def statuses(resource: Element) -> list[str]:
    fields = (resource[field] for field in _STATUSES)
    codes = (each["coding"].first["code"] or each["text"] or each for each in fields)
    return [str(code).lower() for code in codes if str(code)]


def time(resource: Element) -> str:
    """When it happened or, failing that, was recorded: as it is written, or empty."""
    for field in (*_DATES, *_RECORDING_DATES):
        found = resource.either(field)
        if re.match(r"\d{4}(-|$)", text := str(found["start"] or found["end"] or found)):
            return text[:35]
    return ""


def moment(resource: Element) -> datetime:
    """For sorting: as text, times in different zones would be out of order."""
    text = time(resource)
    with suppress(ValueError):
        parsed = datetime.fromisoformat(text + "0000-01-01"[len(text) :])
        return parsed.replace(tzinfo=parsed.tzinfo or UTC)
    return UNDATED


def dated(resource: Element, *, to_the_second: bool = False) -> str:
    when = time(resource)
    if not when:
        return "undated"
    if not any(when in str(resource.either(field).value) for field in _DATES):
        return f"recorded {when if to_the_second else when[:10]}"
    end = str(next(filter(None, (resource.either(field)["end"] for field in _DATES)), ""))
    start, end = (when, end) if to_the_second else (when[:10], end[:10])
    return f"{start} to {end}" if end and end != start else start


def name(resource: Element, bundle: Bundle) -> str:
    if resource.kind in ("Patient", "Practitioner", "RelatedPerson"):
        return _person(resource)
    if reference := resource["medicationReference"]:
        medicine = bundle.resolve(reference, resource)
        found = words(medicine["code"]) or words(reference["display"])
        return found or f"a medicine whose name was not read ({reference['reference']})"
    fields = _VAGUER_NAMES[1:] if resource.kind == "AllergyIntolerance" else _VAGUER_NAMES
    if resource.kind == "FamilyMemberHistory":
        return f"family history of {words(resource['relationship'])}"
    return next(filter(None, (words(resource[each]) for each in (*_NAMES, *fields))), "unnamed")


def _person(person: Element) -> str:
    names = sorted(person["name"], key=lambda each: str(each["use"]) not in ("official", "usual"))
    best = next(iter(names), Element())
    called = words(best["text"]) or joined(map(words, [*best["given"], best["family"]]), " ")
    died = person.either("deceased")
    return joined(
        [
            called or "unnamed",
            words(person["gender"]),
            f"born {person['birthDate']}" if person["birthDate"] else "",
            "DECEASED" if died.value is True else f"DIED {words(died)}" if died.value else "",
        ]
    )


def result(observation: Element) -> str:
    parts = [words(observation.either("value"))]
    for part in observation["component"]:
        flag = words(part["interpretation"])
        parts.append(f"{words(part['code'])} {result(part)}" + (flag and f" (flagged {flag})"))
    if said := joined(parts):
        return said
    if observation.either("value"):
        return "a value that cannot be shown as text"
    reason = words(observation["dataAbsentReason"])
    return "no value" + (reason and f" ({reason})")


def remarks(resource: Element) -> Iterator[str]:
    """What a reader must know before relying on the name and the result."""
    if resource["doNotPerform"].value is True:
        yield "AN ORDER NOT TO GIVE OR DO THIS"
    if resource["modifierExtension"]:
        yield "HAS AN EXTENSION THAT CHANGES ITS MEANING, which was not read"
    yield joined(status for status in statuses(resource) if status not in _UNREMARKABLE)


def details(resource: Element) -> Iterator[str]:
    yield from remarks(resource)
    for dosage in resource["dosageInstruction"] or resource["dosage"]:
        yield _dosage(dosage)
    for reaction in resource["reaction"]:
        said = (words(reaction[each]) for each in ("manifestation", "description", "severity"))
        yield f"reaction {joined(said)}"
    for target in resource["target"]:
        aim = joined([words(target["measure"]), words(target.either("detail"))], " ")
        yield aim and f"target {aim}"
    for activity in resource["activity"]:
        step, state = words(activity["detail"]["code"]), str(activity["detail"]["status"])
        yield step if not step or state == "in-progress" else f"{step} ({state})"
    yield joined(words(each["code"]) for each in resource["condition"])
    if (onset := resource.either("onset")) and not re.search(r"\d{4}", str(onset.value)):
        yield f"onset {words(onset)}"
    for field, label in _DETAILS.items():
        if said_there := words(resource.either(field)):
            yield f"{label} {said_there}"


def _dosage(dosage: Element) -> str:
    dose, repeat = dosage["doseAndRate"].first or dosage, dosage["timing"]["repeat"]
    often = words(dosage["timing"]["code"])
    if repeat["period"]:
        times, span = (
            joined([words(repeat[each]), words(repeat[f"{each}Max"])], "-")
            for each in ("frequency", "period")
        )
        period = _PERIODS.get(str(repeat["periodUnit"]), str(repeat["periodUnit"]))
        often = f"{times or 1} time(s) every {span} {period}(s)"
    amounts = [words(dose.either("dose")), words(dose.either("rate")), words(dosage["route"])]
    limit = words(dosage["maxDosePerPeriod"])
    return joined(
        [
            words(dosage["text"]) or joined([*amounts, often, words(repeat["when"])], " "),
            "as needed" if dosage.either("asNeeded").value else "",
            limit and f"at most {limit}",
        ]
    )


def described(resource: Element, bundle: Bundle) -> str:
    head = name(resource, bundle)
    if resource.kind == "Observation":
        head = f"{head}: {result(resource)}"
    return joined([head, *details(resource)], "; ")
