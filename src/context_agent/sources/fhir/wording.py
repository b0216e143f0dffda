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
_UNREMARKABLE = {"final", "finished", "confirmed", "order", "active", "accepted"}
_USUALLY_COMPLETED = ("Immunization", "Procedure")
_NEEDS_A_NAME = re.compile("AllergyIntolerance|Condition|Observation|Procedure|Medication.*")
_SYSTOLIC, _DIASTOLIC = "8480-6", "8462-4"  # In LOINC.
_DETAILS = {
    "interpretation": "flagged",
    "referenceRange": "reference range",
    "criticality": "criticality",
    "severity": "severity",
    "bodySite": "site",
    "statusReason": "because",
    "reasonCode": "for",
    "outcome": "outcome",
    "conclusion": "conclusion:",
    "conclusionCode": "conclusion:",
    "note": "note:",
}
_TIMES_IN_WORDS = {"onset": "onset", "abatement": "ended"} | dict.fromkeys(
    ("effective", "performed", "occurrence", "authoredOn"), "when:"
)
_HOSPITAL_CLASSES = {"EMER": "emergency"} | dict.fromkeys(
    ("IMP", "ACUTE", "NONAC", "OBSENC", "SS"), "admitted"
)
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
    return [code for field in _STATUSES if (code := _status(resource[field]))]


def _status(field: Element) -> str:
    """HL7's own code, although a vendor's may stand before it."""
    codings = sorted(field["coding"], key=lambda each: "hl7.org" not in str(each["system"]))
    return str(next(iter(codings), Element())["code"] or field["text"] or field).lower()


def time(resource: Element) -> str:
    """When it happened or, failing that, was recorded: as it is written, or empty."""
    for field in (*_DATES, *_RECORDING_DATES):
        if text := _as_time(resource.either(field)):
            return text
    return ""


def _as_time(element: Element) -> str:
    text = str(element["start"] or element["end"] or element)
    return text if re.fullmatch(r"\d{4}(-\d\d){0,2}([T ]\d[\d:.+Z-]{0,25})?", text) else ""


def moment(resource: Element) -> datetime:
    """For sorting: as text, times in different zones would be out of order."""
    text = time(resource)
    for each in (text, text[:10]):
        with suppress(ValueError):
            parsed = datetime.fromisoformat(each + "0000-01-01"[len(each) :])
            return parsed.replace(tzinfo=parsed.tzinfo or UTC)
    return UNDATED


def dated(resource: Element, *, to_the_second: bool = False) -> str:
    """With a word for what the date is of, unless that is the thing itself."""
    length = None if to_the_second else 10
    when = time(resource)
    field = next((f for f in _DATES if when and _as_time(resource.either(f)) == when), "")
    period = resource.either(field) if field else Element()
    end = (_as_time(resource.either("abatement")) or _as_time(period["end"]))[:length]
    when = when[:length]
    if not when or (period["end"] and not period["start"]):
        return f"until {end}" if end else "undated"
    label = {"": "recorded ", "authoredOn": "ordered ", "onset": "onset "}.get(field, "")
    return f"{label}{when}" + (f", until {end}" if end and (label or end != when) else "")


def name(resource: Element, bundle: Bundle) -> str:
    if resource.kind in ("Patient", "Practitioner", "RelatedPerson"):
        return _person(resource)
    if reference := resource["medicationReference"]:
        medicine = bundle.resolve(reference, resource)
        found = words(medicine["code"]) or words(reference["display"])
        return found or f"a medicine whose name was not read ({reference['reference']})"
    if resource.kind == "FamilyMemberHistory":
        return f"family history of {words(resource['relationship'])}"
    exact, vague = (
        next(filter(None, (words(resource[each]) for each in fields)), "")
        for fields in (_NAMES, _VAGUER_NAMES)
    )
    return exact or ("" if _NEEDS_A_NAME.fullmatch(resource.kind) else vague) or "unnamed"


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
            "AN INACTIVE RECORD" if person["active"].value is False else "",
            *(
                f"REPLACED BY {link['other']['reference']}"
                for link in person["link"]
                if str(link["type"]) == "replaced-by"
            ),
        ]
    )


def _pressures(observation: Element) -> list[Element]:
    """The systolic and the diastolic quantity, if those say all that it does."""
    parts = list(observation["component"])
    by_code = {str(each["code"]): part for part in parts for each in part["code"]["coding"]}
    pair = [by_code.get(code, Element())["valueQuantity"] for code in (_SYSTOLIC, _DIASTOLIC)]
    is_all = len(parts) == 2 and not observation.either("value")
    is_plain = all(each["value"] for each in pair) and not any(p["interpretation"] for p in parts)
    return pair if is_all and is_plain and unit(pair[0]) == unit(pair[1]) else []


def result_unit(observation: Element) -> str:
    return unit(next(iter(_pressures(observation)), observation["valueQuantity"]))


def result(observation: Element) -> str:
    if pair := _pressures(observation):
        return f"{words(pair[0]).removesuffix(f' {unit(pair[0])}')}/{words(pair[1])}"
    is_bare_unit = observation["valueQuantity"] and not observation["valueQuantity"]["value"]
    value = Element() if is_bare_unit else observation.either("value")
    parts = [words(value)]
    for part in observation["component"]:
        flag = words(part["interpretation"])
        parts.append(f"{words(part['code'])} {result(part)}" + (flag and f" (flagged {flag})"))
    if said := joined(parts):
        return said
    if value:
        return "a value that cannot be shown as text"
    reason = words(observation["dataAbsentReason"])
    return "no value" + (reason and f" ({reason})")


def remarks(resource: Element) -> Iterator[str]:
    """What a reader must know before relying on the name and the result."""
    if resource["doNotPerform"].value is True:
        yield "AN ORDER NOT TO GIVE OR DO THIS"
    if resource["modifierExtension"]:
        yield "HAS AN EXTENSION THAT CHANGES ITS MEANING, which was not read"
    usual = _UNREMARKABLE | ({"completed"} if resource.kind in _USUALLY_COMPLETED else set())
    yield joined(status for status in statuses(resource) if status not in usual)
    if resource.kind == "Condition" and not resource["clinicalStatus"]:
        yield "no status given"


def hospital_care(encounter: Element) -> str:
    """Empty unless it was an admission or an emergency."""
    return _HOSPITAL_CLASSES.get(str(encounter["class"]["code"]), "")


def details(resource: Element) -> Iterator[str]:
    yield hospital_care(resource)
    yield from remarks(resource)
    if (progress := words(resource["achievementStatus"])) not in ("", "in-progress"):
        yield f"progress: {progress}"
    for dosage in resource["dosageInstruction"] or resource["dosage"]:
        yield _dosage(dosage)
    if resource.kind == "AllergyIntolerance" and str(resource["type"]) == "intolerance":
        yield "an intolerance"
    for reaction in resource["reaction"]:
        said = (words(reaction[each]) for each in ("manifestation", "description", "severity"))
        cause = words(reaction["substance"])
        yield f"reaction{cause and f' to {cause}'}: {joined(said) or 'not described'}"
    for target in resource["target"]:
        due = words(target["dueDate"])
        aim = joined(
            [words(target["measure"]), words(target.either("detail")), due and f"by {due}"], " "
        )
        yield aim and f"target {aim}"
    for activity in resource["activity"]:
        step, state = words(activity["detail"]["code"]), str(activity["detail"]["status"])
        yield step if not step or state in ("", "in-progress") else f"{step} ({state})"
    yield joined(words(each["code"]) for each in resource["condition"])
    for field, label in _TIMES_IN_WORDS.items():
        if words(when := resource.either(field)) and not _as_time(when):
            yield f"{label} {'at age ' if resource[f'{field}Age'] else ''}{words(when)}"
    if resource["presentedForm"] or resource["content"].first["attachment"]:
        yield "has an attachment, which was not read"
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
    limit, bounds = words(dosage["maxDosePerPeriod"]), words(repeat.either("bounds"))
    return joined(
        [
            words(dosage["text"]) or joined([*amounts, often, words(repeat["when"])], " "),
            "as needed" if dosage.either("asNeeded").value else "",
            limit and f"at most {limit}",
            bounds and f"to be taken {'' if repeat['boundsPeriod'] else 'for '}{bounds}",
            words(dosage["additionalInstruction"]),
        ]
    )


def described(resource: Element, bundle: Bundle) -> str:
    head = name(resource, bundle)
    if resource.kind == "Observation":
        head = f"{head}: {result(resource)}"
    linked = [*_reasons(resource, bundle), *_findings(resource, bundle)]
    return joined(dict.fromkeys([head, *details(resource), *linked]), "; ")


def _reasons(resource: Element, bundle: Bundle) -> Iterator[str]:
    for reference in resource["reasonReference"]:
        reason = words(bundle.resolve(reference, resource)["code"] or reference["display"])
        yield reason and f"for {reason}"


def _findings(report: Element, bundle: Bundle) -> Iterator[str]:
    """A report's results that have no line of their own."""
    missing = 0
    for reference in report["result"] if report.kind == "DiagnosticReport" else ():
        found = bundle.resolve(reference, report)
        missing += not found
        if found.kind == "Observation" and str(reference["reference"]).startswith("#"):
            yield f"({described(found, bundle)})"
    if missing:
        yield f"{missing} of its results not read"
