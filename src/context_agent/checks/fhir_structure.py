"""Every fault in a FHIR resource at once.

The models of `fhir.resources` serve as the definitions. Their own validation takes "7" for a
number, checks no code, and hides one fault behind another, so that a repair would look like a loss.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from fhir.resources.R4B import fhirtypes, get_fhir_model_class
from pydantic import BaseModel, JsonValue, TypeAdapter
from pydantic.fields import FieldInfo

_ABSTRACT = ("Resource", "DomainResource")
_FORMS = {
    "Boolean": "true or false, without quotes",
    "Decimal": "a number, without quotes",
    "Integer": "a whole number, without quotes",
    "PositiveInt": "a whole number above 0, without quotes",
    "UnsignedInt": "a whole number of 0 or more, without quotes",
    "Date": 'a date such as "2024-05-31"',
    "DateTime": 'a date such as "2024-05-31", or with a time and zone, "2024-05-31T14:30:00Z"',
    "Instant": 'a date, time and zone such as "2024-05-31T14:30:00Z"',
    "Time": 'a time such as "14:30:00"',
    "Id": "text of 1 to 64 letters, digits, hyphens and full stops",
    "Base64Binary": "base64 text",
    **dict.fromkeys(("Uri", "Url", "Canonical"), "a URI, without spaces"),
}
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "Boolean": (bool,),
    "Decimal": (int, float),
    **dict.fromkeys(("Integer", "PositiveInt", "UnsignedInt"), (int,)),
}
_EXAMPLES = {
    "CodeableConcept": '{"text": "..."}',
    "Reference": '{"reference": "TYPE/ID"}',
    "Annotation": '{"text": "..."}',
    "Quantity": '{"value": 1, "unit": "..."}',
}
# Where the library has a "+" for the rest of a required code list, or no list.
_MORE_CODES = {
    "Observation.status": "corrected cancelled entered-in-error unknown",
    "RiskAssessment.status": "corrected cancelled entered-in-error unknown",
    "DetectedIssue.status": "corrected cancelled entered-in-error unknown",
    "DiagnosticReport.status": "amended corrected appended cancelled entered-in-error unknown",
    "Encounter.status": "entered-in-error unknown",
    "Task.status": "rejected ready cancelled in-progress on-hold failed completed entered-in-error",
    "EncounterStatusHistory.status": "entered-in-error unknown",
    "QuestionnaireItem.type": (
        "time string text url choice open-choice attachment reference quantity"
    ),
    "TimingRepeat.dayOfWeek": "mon tue wed thu fri sat sun",
    "Quantity.comparator": "< <= >= >",
    "TimingRepeat.periodUnit": "s min h d wk mo a",
    "TimingRepeat.durationUnit": "s min h d wk mo a",
}


@dataclass(frozen=True)
class _Field:
    type: str
    primitive: TypeAdapter[object] | None
    repeats: bool
    required: bool
    choice: str
    """The stem of its choice, such as `value` for `valueString`."""
    codes: tuple[str, ...]

    @property
    def form(self) -> str:
        if self.codes:
            one = f"one of {', '.join(self.codes)}"
        elif self.primitive:
            one = _FORMS.get(self.type, "text")
        else:
            needed = ", ".join(name for name, f in _fields(self.type).items() if f.required)
            example = _EXAMPLES.get(self.type)
            one = f"an object such as {example}" if example else f"a {self.type} object"
            one += f" with {needed}" if needed and not example else ""
        return f"a list, each item {one}" if self.repeats else one


@cache
def _is_resource(name: str) -> bool:
    return name not in _ABSTRACT and get_fhir_model_class(name).has_resource_base()


def type_problem(name: object) -> str:
    """Why `name` is no type of resource, or nothing if it is one."""
    names = [each.removesuffix("Type") for each in fhirtypes.__all__]
    if isinstance(name, str) and name in names and _is_resource(name):
        return ""
    near = filter(_is_resource, get_close_matches(str(name)[:60], names, n=5))
    return f"{_shown(name)} is not a type of FHIR resource{_offer(next(near, ''))}"


def faults(resource: JsonValue, path: str = "") -> Iterator[str]:
    """Each as "PATH: what to do"."""
    if not isinstance(resource, dict) or "resourceType" not in resource:
        yield f'{path or "The text"}: must be one JSON object with a "resourceType"'
    elif problem := type_problem(kind := resource["resourceType"]):
        yield f"{path and f'{path}.'}resourceType: {problem}"
    else:
        content = {name: value for name, value in resource.items() if name != "resourceType"}
        yield from _in_object(content, str(kind), path or str(kind))


def _in_object(content: dict[str, JsonValue], kind: str, path: str) -> Iterator[str]:
    fields = _fields(kind)
    choices = defaultdict(list)
    for name, field in fields.items():
        choices[field.choice or name].append(name)
    for stem, names in choices.items():
        given = [name for name in names if name in content or f"_{name}" in content]
        if given[1:]:
            yield f"{path}: keep only one of {', '.join(given)}"
        elif not given and (first := fields[names[0]]).required:
            others = f" (or else {', '.join(names[1:])})" if names[1:] else ""
            yield f"{path}.{names[0]}: is missing; add it as {first.form}{others}"
        if stem in content and stem not in fields:
            yield f"{path}.{stem}: rename it to one of {', '.join(names)}"
    for name, value in content.items():
        if name in fields:
            # In a list of primitives, null keeps the place of an item that has only an extension.
            twin = name.removeprefix("_") if name.startswith("_") else f"_{name}"
            yield from _in_field(value, fields[name], f"{path}.{name}", gaps=twin in content)
        elif name not in choices:
            known = [each for each in fields if not each.startswith("_")]
            near = next(iter(get_close_matches(name[:60], known, n=1, cutoff=0.7)), "")
            yield f"{path}.{name[:60]}: {kind} has no such field{_offer(near) or '; remove it'}"


def _in_field(value: JsonValue, field: _Field, path: str, *, gaps: bool) -> Iterator[str]:
    if value in (None, "", [], {}):
        removal = "" if field.required else "remove it, or "
        yield f"{path}: is empty; {removal}give {field.form}"
    elif field.repeats and isinstance(value, list):
        for index, item in enumerate(value):
            if item is not None or not gaps:
                yield from _in_value(item, field, f"{path}[{index}]")
    elif field.repeats:
        yield f"{path}: must be a list; put it in [ ]"
        yield from _in_value(value, field, path)
    elif isinstance(value, list):
        yield f"{path}: must not be a list; give one value without [ ]"
        yield from _in_value(value[0], field, path)
    else:
        yield from _in_value(value, field, path)


def _in_value(value: JsonValue, field: _Field, path: str) -> Iterator[str]:
    if field.type == "Resource":
        yield from faults(value, path)
    elif not field.primitive and isinstance(value, dict) and value:
        yield from _in_object(value, field.type, path)
    elif not _is_primitive(value, field):
        form = field.form.removeprefix("a list, each item ")
        yield f"{path}: must be {form}, not {_shown(value)}"


def _is_primitive(value: JsonValue, field: _Field) -> bool:
    if not field.primitive or type(value) not in _JSON_TYPES.get(field.type, (str,)):
        return False
    if field.codes:
        return value in field.codes
    if field.type in ("Uri", "Url", "Canonical"):
        return bool(re.fullmatch(r"\S+", str(value)))
    try:
        field.primitive.validate_python(value)
    except (ValueError, ArithmeticError):
        return False
    return value != "" and not (field.type == "Id" and len(str(value)) > 64)


@cache
def _fields(kind: str) -> dict[str, _Field]:
    model: type[BaseModel] = get_fhir_model_class(kind)
    return {
        str(info.alias): _field(f"{kind}.{info.alias}", info)
        for info in model.model_fields.values()
        if info.alias != "fhir_comments"
    }


def _field(path: str, info: FieldInfo) -> _Field:
    marks: dict[str, Any] = info.json_schema_extra  # type: ignore[assignment]
    marks = marks or {}
    inner = _without_none(info.rebuild_annotation())
    if repeats := get_origin(inner) is list:
        inner = _without_none(get_args(inner)[0])
    if is_complex := hasattr(inner, "get_model_klass"):
        kind = inner.get_model_klass().__name__
    else:
        kind = "Boolean" if inner is bool else type(get_args(inner)[-1]).__name__
    codes = marks.get("enum_values", []) if kind == "Code" else []
    if path in _MORE_CODES:
        codes = [code for code in codes if code != "+"] + _MORE_CODES[path].split()
    is_closed = {"+", "etc.", "mime"}.isdisjoint(
        codes
    )  # Each stands for codes that are not listed.
    return _Field(
        type=kind,
        primitive=None if is_complex else _adapter(inner),
        repeats=repeats,
        required=info.is_required()
        or any(marks.get(mark) for mark in ("element_required", "one_of_many_required")),
        choice=marks.get("one_of_many", ""),
        codes=tuple(dict.fromkeys(codes)) if is_closed else (),
    )


@cache
def _adapter(annotation: Any) -> TypeAdapter[object]:
    return TypeAdapter(annotation)


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return next(each for each in get_args(annotation) if each is not NoneType)
    return annotation


def _offer(near: str) -> str:
    return near and f'; did you mean "{near}"?'


def _shown(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 40 else f"{text[:40]}…"
