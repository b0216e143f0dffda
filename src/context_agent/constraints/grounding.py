"""Decide whether a check that a model proposed has a basis in the request."""

import re

from ..checks import Check
from .amounts import COUNT, TIMES, firm_bounds, unit_of, value
from .forms import DEMANDS, clash, texts
from .reader import stated
from .sentences import pattern, quotations

_IDENTIFIER = re.compile(r"(?<![\w-])(?:--?[a-zA-Z][\w-]*|(?=\w*(?:_|[a-z][A-Z]))\w+)")


def is_grounded(check: Check, prompt: str) -> bool:
    """Say whether a proposed check rests only on literals and firm limits that `prompt` sets off.

    Patterns, formats and checks that run code never do, nor does one that inverts a stated rule.
    """
    form = check.model_dump(exclude_defaults=True)
    literals = set(texts(form, *DEMANDS, "not_contains", "occurrences"))
    limits = {(key, n) for key, n in form.items() if key.startswith(("min", "max"))}
    return (
        bool(literals or limits)
        and literals <= _literals(prompt)
        and limits <= _limits(prompt)
        and not any(clash(form, core.form) for core, _ in stated(prompt))
    )


def _literals(prompt: str) -> set[str]:
    quoted = quotations(prompt)
    return quoted | {text.rstrip(",.") for text in quoted} | set(_IDENTIFIER.findall(prompt))


def _limits(prompt: str) -> set[tuple[str, int]]:
    limits = set()
    for found in (*pattern(COUNT).finditer(prompt), *pattern(TIMES).finditer(prompt)):
        unit = f"_{unit_of(found)}" if "unit" in found.groupdict() else ""
        for side, n in firm_bounds(found).items():
            # "Under 120" supports a limit of 120 as well as one of 119.
            limits |= {(side + unit, n), (side + unit, n if found["to"] else value(found["n"]))}
    return limits
