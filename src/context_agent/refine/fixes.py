"""Faults of form that code can fix in a new text, so that no call is spent on them."""

import re
from collections.abc import Sequence

from ..checks import Case, Check, EndsWith, NotContains, StartsWith
from ..core.criteria import Candidate, Criterion

# A mark that may be part of a figure, as in "1,5 mg" or "5!", is left to the writer.
_WITHOUT = {
    ",": (r""",(?=["”’*]*(?:\s|$))""", ""),
    "!": (r"""(?<![\d!])!+(?=["”’*]*(?:\s|$))""", "."),
    "—": (r"(?<=[^\d\s]) ?— ?(?=[^\d\s])", " - "),
}
_VERBATIM = re.compile(r"://|`|\w@\w|\{\w*\}")
"""Signs of an address, of code or of a template, which any of these changes could break."""
_SENTENCE = re.compile(r".+ .+[.!?]")


def mended(text: str, criteria: Sequence[Criterion]) -> Candidate:
    """The text as a candidate, which names the criteria that it was changed for."""
    names = []
    checked = [] if _VERBATIM.search(text) else [c for c in criteria if c.check]
    # The case comes last, so that it holds for an added sentence too.
    for criterion in sorted(checked, key=lambda c: isinstance(c.check, Case)):
        if (changed := _meeting(criterion.check, text)) != text:
            text = changed
            names.append(criterion.name)
    return Candidate(text=text, mended=tuple(names))


def _meeting(check: Check | None, text: str) -> str:
    match check:
        case Case(case=case):
            return text.lower() if case == "lower" else text.upper()
        case NotContains(not_contains=banned):
            for mark in _WITHOUT.keys() & ({banned} if isinstance(banned, str) else banned):
                text = re.sub(*_WITHOUT[mark], text)
        case StartsWith(starts_with='"'):
            return '"' + text.lstrip().removeprefix('"')
        case EndsWith(ends_with='"'):
            return text.removesuffix('"') + '"'
        case StartsWith(starts_with=sentence) if _is_missing(sentence, text):
            return f"{sentence}\n\n{text}"
        case EndsWith(ends_with=sentence) if _is_missing(sentence, text):
            return f"{text}\n\n{sentence}"
    return text


def _is_missing(sentence: str, text: str) -> bool:
    """Only a whole sentence can stand alone, and one that is merely misplaced is not repeated."""
    return bool(_SENTENCE.fullmatch(sentence)) and sentence[:-1].casefold() not in text.casefold()
