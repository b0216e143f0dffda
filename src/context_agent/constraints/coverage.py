"""Decide whether a check says all that a sentence says, and so may stand for it."""

import re

from ..checks import Check
from .amounts import NUMBER, value
from .forms import DEMANDS, Form, texts
from .reader import read_rules
from .sentences import pattern

_ANY_RULE = (
    "a|an|the|it|its|this|your|you|there|and|or|nor|of|to|in|with|as|at|all|any|only|please|make"
    "|sure|must|should|be|is|are|has|have|do|does|no|not|never|don't|doesn't|without|keeps?|stays?"
    "|uses?|using|used|write|written|contains?|includes?|avoids?|allowed|forbidden|anywhere"
    "|text|answer|reply|respond|response|result|output|return|whole|entire|exactly"
)
_AMOUNTS = (
    "under|over|below|most|least|more|less|fewer|than|up|within|between|max|maximum|min|minimum"
    "|exceed|limit|long|longer|shorter|length|count|total|tops"
)
_WORDING = "(?:key)?words?|phrases?|terms?|exact|says?|mentions?|appears?"
_OF_KIND = {
    "word_count": f"{_AMOUNTS}|words?",
    "character_count": f"{_AMOUNTS}|characters?|chars?",
    "sentence_count": f"{_AMOUNTS}|sentences?",
    "line_count": f"{_AMOUNTS}|lines?",
    "paragraph_count": f"{_AMOUNTS}|paragraphs?",
    "bullet_count": f"{_AMOUNTS}|bullets?|points?",
    "uses_": f"{_AMOUNTS}|{_WORDING}|letter|times?",
    "includes_": f"{_WORDING}|both",
    "avoids_": f"{_WORDING}|letter",
    "starts_with": f"{_WORDING}|starts?|begins?|opens?",
    "ends_with": f"{_WORDING}|ends?|finish(?:es)?|closes?",
    "no_comma": "commas?",
    "no_semicolon": "semicolons?",
    "no_em_dash": "em|dash(?:es)?",
    "no_exclamation": "exclamation|marks?|points?",
    "letter_case": "(?:lower|upper)(?:case)?|case|capitals?|caps|letters",
    "valid_format": "valid|format",
    "postscript": "add|postscript",
}


def sole_check(wording: str) -> Check | None:
    """The check that says all that `wording` does, if there is one.

    Each word must be one that this kind of rule is stated in. Any other may be a further demand.
    """
    rules = read_rules(wording)
    if len(rules) != 1:
        return None
    (rule,) = rules
    own = next((words for kind, words in _OF_KIND.items() if rule.name.startswith(kind)), None)
    rest = _without_values(wording.replace("’", "'"), rule.check.model_dump(exclude_defaults=True))
    known = pattern(f"{_ANY_RULE}|{own}")
    words = re.findall(r"\w+(?:'\w+)?|[^\w\s.,;:!()<>=≤≥+\"'`“”‘–-]", rest)
    return rule.check if own and all(map(known.fullmatch, words)) else None


def _without_values(wording: str, form: Form) -> str:
    for text in sorted(texts(form, *DEMANDS, "not_contains", "occurrences", "valid"), key=len)[
        ::-1
    ]:
        literal = re.escape(text.replace("’", "'"))
        wording = pattern(rf"(?<!\w){literal}(?!\w)").sub(" ", wording)
    limits = [n for key, n in form.items() if key.startswith(("min", "max"))]

    def unless_a_limit(number: re.Match[str]) -> str:
        n = value(number[0])  # "Under 50" is a limit of 49.
        return " " if any(limit in (n - 1, n, n + 1) for limit in limits) else number[0]

    return pattern(NUMBER).sub(unless_a_limit, wording)
