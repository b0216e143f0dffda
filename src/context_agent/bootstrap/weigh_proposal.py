"""What becomes of a model's proposal. Each demand in it stands once, or is named as left out."""

import json
import re
from collections.abc import Iterator

from pydantic import JsonValue, TypeAdapter

from ..checks import Check, NotContains
from ..constraints import is_grounded, sole_check
from ..constraints.forms import DEMANDS, Form, texts
from ..core.criteria import Criterion
from ..engine.run import Run
from ..events import Notice
from .propose_criteria import Proposal

_CHECK: TypeAdapter[Check] = TypeAdapter(Check)
_LITERALS = (*DEMANDS, "not_contains", "occurrences")
_RUN_CODE = {"command", "python"}
_DESCRIBES = re.compile(
    r"(?:It|The (?:text|result|answer|response)) (?:(?P<verb>is|has|does not) )?"
)
_QUOTATION_MARK = "[\"'`“”„‘’‚«»「」]"


def unstruck(run: Run, proposal: Proposal, rules: list[Criterion]) -> list[Criterion]:
    """The rules that code read, without those that the model calls misread. The user is told."""
    reasons = {strike.rule: strike.why for strike in proposal.struck}
    for rule in rules:
        if rule.name in reasons:
            said = f"Not checked: “{rule.wording}”. The model says that the request was misread"
            run.emit(Notice(message=f"{said}: {reasons[rule.name]}"))
    return [rule for rule in rules if rule.name not in reasons]


def proposed_checks(
    run: Run, proposal: Proposal, request: str, settled: list[Criterion]
) -> tuple[list[Criterion], list[Check]]:
    """Criteria for the checks that the request spells out, and the checks that it does not."""
    accepted: list[Criterion] = []
    refused: list[Check] = []
    for check in _readable(run, proposal.checks):
        if _is_checked(check, [*settled, *accepted]) or check in refused:
            continue
        if is_grounded(check, request):
            accepted.append(Criterion(name=_name(check.describe()), check=check))
        else:
            refused.append(check)
    return accepted, refused


def judged_criteria(proposal: Proposal, settled: list[Criterion]) -> list[Criterion]:
    """The model's criteria, without repeats and without those that a check says all of."""
    criteria: dict[str, Criterion] = {}
    for proposed in proposal.criteria:
        check = sole_check(_as_an_order(proposed.pass_when))
        if not (check and _is_checked(check, settled)):
            fields = proposed.model_dump() | {
                "name": _name(proposed.name),
                "must": proposed.must if proposed.must in ("lack", "be") else "have",
                "covers": proposed.covers or "",
                "against": "sources" if proposed.covers else None,
            }
            criteria.setdefault(proposed.pass_when.casefold(), Criterion.model_validate(fields))
    return list(criteria.values())


def left_to_the_judge(
    refused: list[Check], judged: list[Criterion], request: str
) -> list[Criterion]:
    """A judged criterion for each refused check that the model has not worded as one itself."""
    return [
        Criterion(
            name=_name(check.describe()),
            pass_when=f"It {check.describe()}",
            must="lack" if isinstance(check, NotContains) else "be",
        )
        for check in refused
        if not any(_restates(criterion.pass_when, _form(check), request) for criterion in judged)
    ]


def slug(words: str, joint: str) -> str:
    return joint.join(re.findall(r"[^\W_]+", words.lower()))[:40].rstrip(joint)


def _name(words: str) -> str:
    return slug(words, "_") or "criterion"


def _form(check: Check) -> Form:
    return check.model_dump(exclude_defaults=True)


def _readable(run: Run, proposed: list[JsonValue]) -> Iterator[Check]:
    for written in filter(None, proposed):
        try:
            yield from _checks_in(json.loads(written) if isinstance(written, str) else written)
        except ValueError:
            said = f"The model proposed a check that cannot be used: {written!s:.200}"
            run.emit(Notice(message=said))


def _checks_in(form: JsonValue) -> list[Check]:
    """Raises `ValueError`, also for a check that would run code."""
    if not isinstance(form, dict) or form.keys() & _RUN_CODE:
        raise ValueError(form)
    try:
        return [_CHECK.validate_python(form)]
    except ValueError:  # A model may put two checks in one object.
        return [_CHECK.validate_python({key: value}) for key, value in form.items()]


def _as_an_order(pass_when: str) -> str:
    """A criterion describes the result, and the reader of rules passes over descriptions."""
    start = _DESCRIBES.match(pass_when)
    if start is None:
        return pass_when
    verb = {"is": "be ", "has": "have ", "does not": "not "}.get(start["verb"], "")
    return f"It must {verb}{pass_when[start.end() :]}"


def _demands(form: Form) -> set[tuple[str, str | int]]:
    """Each literal and each limit of a check, with its key."""
    if "occurrences" in form or "marked_like" in form:
        return {("form", json.dumps(form, sort_keys=True))}
    return {
        (key, item)
        for key, value in form.items()
        if not isinstance(value, bool)
        for item in ([value] if isinstance(value, int) else texts(form, key))
    }


def _is_checked(check: Check, settled: list[Criterion]) -> bool:
    held = {demand for c in settled if c.check for demand in _demands(_form(c.check))}
    # For "under 120" a model writes 120, which code's 119 meets. Likewise for "over".
    for key, n in list(held):
        if isinstance(n, int):
            held.add((key, n + 1 if key.startswith("max") else n - 1))
    return _demands(_form(check)) <= held


def _restates(wording: str, form: Form, request: str) -> bool:
    """Whether it quotes all of a check's literals and has all its numbers, in any language."""
    numbers = [n for key, n in form.items() if key.startswith(("min", "max"))]
    literals = texts(form, *_LITERALS)
    quotes = (rf"{_QUOTATION_MARK}\s?{re.escape(text)}\s?{_QUOTATION_MARK}" for text in literals)
    return (
        bool(numbers or literals)
        and all(re.search(quote, wording) for quote in quotes)
        # A request that counts two things by one number leaves open which of them is meant.
        and all(len(c := _counted(n, request)) == 1 and c <= _counted(n, wording) for n in numbers)
    )


def _counted(number: object, text: str) -> set[str]:
    """The start of each word that follows the number, so that its ending may differ."""
    return set(re.findall(rf"(?<![\d.,]){number}(?![.,]?\d)\W*(\w{{0,3}})", text.casefold()))
