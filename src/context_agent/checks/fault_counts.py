"""How many faults a command reports, so that a text with fewer counts as nearer."""

import re

from .finding import MAX_ERRORS

_GAVE_UP = re.compile(
    r"syntax[ -]?error|invalid[ -]syntax|IndentationError|pars(?:e|ing)[ _]error|fatal error"
    r"|(?:failed to|cannot|could not|unable to) parse|^Traceback \(most|during collection"
    r"|prevented further checking",
    re.IGNORECASE | re.MULTILINE,
)
_PLACE = re.compile(r"^\W*(?:(?:candidate[\w.]*|<?stdin>?)[:(] ?|line )\d+\b|^\s*\d+:\d+\s")
_TOTAL = re.compile(
    r"(?<![\w.:])(\d{1,6}) (problem|issue|fault|violation|offen[cs]e|error|warning|failed|failure)"
    r"s?\b(?!:)"
)
_ALL_KINDS = ("problem", "issue", "fault", "violation", "offence", "offense")
_SUMMARY_LINES = 3


def faults_in(output: str) -> int:
    """By its own total, or else the lines that name a place in the text, or else all its lines."""
    # One syntax error hides every other fault, and must not look like an improvement on six.
    if _GAVE_UP.search(output):
        return MAX_ERRORS
    lines = [line for line in output.splitlines() if line.strip()]
    places = sum(1 for line in lines if _PLACE.match(line))
    totals = (_total(line) for line in lines[-_SUMMARY_LINES:] if not _PLACE.match(line))
    return min(max(totals, default=0) or places or len(lines) or 1, MAX_ERRORS - 1)


def _total(line: str) -> int:
    counts = {kind: int(number) for number, kind in _TOTAL.findall(line)}
    # As in "5 problems (3 errors, 2 warnings)".
    return next((counts[kind] for kind in _ALL_KINDS if kind in counts), sum(counts.values()))
