"""What becomes of a model's proposal. Each demand in it stands once, or is named as left out."""

import json
import re
from collections.abc import Sequence

from ..checks import Check
from ..constraints import sole_check
from ..constraints.forms import Form, texts
from ..core.criteria import Criterion
from ..engine.run import Run
from ..events import Notice
from .propose_criteria import Proposal

_DESCRIBES = re.compile(
    r"(?:It|The (?:text|result|answer|response)) (?:(?P<verb>is|has|does not) )?"
)


def unstruck(run: Run, proposal: Proposal, rules: list[Criterion]) -> list[Criterion]:
    """The rules that code read, without those that the model calls misread. The user is told."""
    reasons = {strike.rule: strike.why for strike in proposal.struck}
    for rule in rules:
        if rule.name in reasons:
            said = f"Not checked: “{rule.wording}”. The model says that the request was misread"
            run.emit(Notice(message=f"{said}: {reasons[rule.name]}"))
    return [rule for rule in rules if rule.name not in reasons]


def judged_criteria(
    proposal: Proposal, settled: list[Criterion], demanded: Sequence[str]
) -> list[Criterion]:
    """The model's criteria, without repeats and without those that a check says all of.

    `demanded` has the wordings of its demands, which it may have given as criteria too.
    """
    criteria: dict[str, Criterion] = {}
    for proposed in proposal.criteria:
        if any(_words(proposed.pass_when) == _words(demand) for demand in demanded):
            continue
        check = sole_check(_as_an_order(proposed.pass_when))
        if not (check and is_checked(check, settled)):
            fields = proposed.model_dump() | {
                "name": criterion_name(proposed.name),
                "must": proposed.must if proposed.must in ("lack", "be") else "have",
                "covers": proposed.covers or "",
                "against": "sources" if proposed.covers else None,
            }
            criteria.setdefault(proposed.pass_when.casefold(), Criterion.model_validate(fields))
    return list(criteria.values())


def slug(words: str, joint: str) -> str:
    return joint.join(re.findall(r"[^\W_]+", words.lower()))[:40].rstrip(joint)


def criterion_name(words: str) -> str:
    return slug(words, "_") or "criterion"


def _words(wording: str) -> list[str]:
    return wording.casefold().rstrip(". ").split()


def _form(check: Check) -> Form:
    return check.model_dump(exclude_defaults=True)


def _as_an_order(pass_when: str) -> str:
    """A criterion describes the result, and the reader of rules passes over descriptions."""
    start = _DESCRIBES.match(pass_when)
    if start is None:
        return pass_when
    verb = {"is": "be ", "has": "have ", "does not": "not "}.get(start["verb"], "")
    return f"It must {verb}{pass_when[start.end() :]}"


def _demands(form: Form) -> set[tuple[str, str | int]]:
    """Each literal and each limit of a check, with its key."""
    if form.keys() & {"occurrences", "marked_like", "code"}:
        return {("form", json.dumps(form, sort_keys=True))}
    return {
        (key, item)
        for key, value in form.items()
        if not isinstance(value, bool)
        for item in ([value] if isinstance(value, int) else texts(form, key))
    }


def is_checked(check: Check, settled: Sequence[Criterion]) -> bool:
    """Whether the checks of `settled` demand all that this one does."""
    held = {demand for c in settled if c.check for demand in _demands(_form(c.check))}
    # For "under 120" a model writes 120, which code's 119 meets. Likewise for "over".
    for key, n in list(held):
        if isinstance(n, int):
            held.add((key, n + 1 if key.startswith("max") else n - 1))
    return _demands(_form(check)) <= held
