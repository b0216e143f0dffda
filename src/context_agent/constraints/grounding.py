"""Decide whether a check that a model proposed has a basis in the request, in any language."""

import re

from ..checks import Check
from .amounts import COUNT, firm_bounds, unit_of, value
from .forms import DEMANDS, clash, texts
from .reader import stated
from .sentences import pattern

_DIGITS = re.compile(r"\d+")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[.,'’\s](?=\d{3}(?!\d))")


def why_ungrounded(check: Check, words: str, request: str) -> str:
    """What the check asks for that the request does not, if anything. `words` make the demand.

    A number or a mark that the request spells out, as in "zwanzig" or "no commas", is taken on the
    model's word.
    """
    form = check.model_dump(exclude_defaults=True)
    for literal in texts(form, *DEMANDS, "not_contains", "occurrences"):
        if re.search(r"[^\W_]", literal) and _plain(literal) not in _plain(request):
            return f"the request does not have the text “{literal}”."
    numbers = {int(n) for n in _DIGITS.findall(f"{words} {_THOUSANDS_MARK.sub('', words)}")}
    for key, limit in form.items():
        # "Under 120" is a limit of 119, and "over 120" one of 121.
        strict = {"min": -1, "max": 1}.get(key[:3])
        if strict and (
            (numbers and not numbers & {limit, limit + strict}) or _is_misread(key, limit, words)
        ):
            return f"the words “{words}” do not set {key} to {limit}."
    if any(clash(form, core.form) for core, _ in stated(request)):
        return "the request says the opposite."
    return ""


def _is_misread(key: str, limit: int, words: str) -> bool:
    """Whether English words count by this number, but loosely, or another way or another thing."""
    counts = [c for c in pattern(COUNT).finditer(words) if abs(value(c["n"]) - limit) <= 1]
    firm = {f"{side}_{unit_of(count)}" for count in counts for side in firm_bounds(count)}
    return bool(counts) and "_" in key and key not in firm


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split())
