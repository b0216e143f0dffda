"""Amounts as people write them: "under 120 words", "3+ times", "two hundred words tops"."""

import re

NEVER = (
    r"\b(?:not|no|never|\w+n't|dont|cannot|without|zero|avoid\w*|refrain\w* from|exclud\w+|omit\w*"
    r"|skip|leave out|(?:away from|clear of|free of)|forbidden|banned|prohibited)"
    r"(?: (?:allowed|permitted|to|be|ever|want|see|us(?:e|es|ing|age)|of|the|any|all|an?|single"
    r"|includ\w+|contain\w*|ha(?:ve|ving)|mention\w*|say(?:ing)?|put|add|write|go|make|it))*"
)
"""A prohibition, up to the thing that it prohibits. "Don't forget" and "don't overuse" are none."""

_SMALL = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
_SMALL += "|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split("|"))} | {"once": 1, "twice": 2}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split("|"), 2)}
_SPELT = rf"(?:(?:{_TENS})(?:[- ](?:{_SMALL}))?|{_SMALL}|a single|once|twice)\b"
_DIGITS = r"(?<!\d[.,])(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?![.,]?\d)"
NUMBER = rf"\b(?:{_DIGITS}|(?:a|{_SPELT}) (?:hundred|thousand)\b|{_SPELT})"

_RELATIONS = {
    "most": rf"{NEVER} (?:(?:more|longer) than|over|exceed(?:ing)?)|at most|up to|within|<=|≤"
    r"|max(?:imum)?(?: length)?(?: of|:)?|(?:limit|cap)(?: of| is|:)",
    "least": rf"{NEVER} (?:less|fewer|shorter) than|at least|>=|≥|min(?:imum)?(?: of|:)?",
    "under": r"under|below|(?:less|fewer|shorter) than|<",
    "over": r"over|(?:more|longer) than",
    "exact": r"exactly|precisely",
}
_RELATION = "|".join(f"(?P<{name}>{words})" for name, words in _RELATIONS.items())
_AMOUNT = (
    rf"(?<!\w)(?:(?:{_RELATION}) ?(?:a total of )?|between )?(?P<n>{NUMBER})"
    rf"(?:(?: ?[-–] ?| to | and | or )(?P<to>{NUMBER}))?"
    r"(?:(?P<plus>\+| or more)|(?P<minus> or (?:less|fewer)))?"
)
_LAST = r"(?=\W*$|[,;)]| and)"
_AFTER = (
    rf"(?:(?P<top> or (?:less|fewer|under)| limit|,? (?:max(?:imum)?|at most|tops){_LAST})"
    rf"|(?P<floor> or (?:more|longer)|,? (?:min(?:imum)?|at least){_LAST}))?"
)
_UNITS = {u[:4]: u for u in ("words", "characters", "sentences", "lines", "paragraphs", "bullets")}
_UNIT = r"(?P<unit>word|char(?:acter)?|sentence|line|paragraph|bullet(?:[- ]?point)?)s?\b"
_QUALITY = r"(?:very|short|brief|concise|clear|complete|full|long|total|markdown|separate) "

COUNT = rf"{_AMOUNT}[- ](?:{_QUALITY}){{0,2}}{_UNIT}{_AFTER}"
COUNT_NAMED_FIRST = (
    rf"\b(?:the )?(?:total )?(?:number of |(?=\w+ (?:count|limit))){_UNIT}(?: count)?"
    rf"(?: in your \w+)?(?:(?: should| must)? be)?:? {_AMOUNT}{_AFTER}(?=\W*$|[,;)])"
)
SO_MANY = _AMOUNT + _AFTER
TIMES = rf"{_AMOUNT}(?: times?\b|(?<=once)|(?<=twice)){_AFTER}"


def value(number: str) -> int:
    if number[0].isdigit():
        return int(number.replace(",", ""))
    words = re.split("[- ]", number.casefold())
    scale = {"hundred": 100, "thousand": 1000}.get(words[-1], 1)
    return scale * (sum(_VALUES.get(word, 0) for word in words) or words != ["zero"])


def unit_of(found: re.Match[str]) -> str:
    return next(unit for stem, unit in _UNITS.items() if re.match(stem, found["unit"], re.I))


def bounds(found: re.Match[str]) -> dict[str, int]:
    n = value(found["n"])
    if found["to"]:
        return {"min": n, "max": value(found["to"])}
    if found["most"] or found["top"] or found["minus"] or found["under"]:
        return {"max": n - bool(found["under"])}
    if found["least"] or found["floor"] or found["plus"] or found["over"]:
        return {"min": n + bool(found["over"])}
    return {"min": n, "max": n}


_ROUGHLY = re.compile(r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|some) |~ ?)$", re.I)
_OR_SO = re.compile(r",? ?(?:or so\b|-?ish\b|give or take|more or less|roughly|approx)", re.I)
_CAPPED = re.compile(
    r"\b(?:keep|limit|restrict|cap|cut|trim|shorten|reduce|condense)\w* (?:\w+ ){0,4}(?:to|at) $",
    re.I,
)


def firm_bounds(found: re.Match[str]) -> dict[str, int]:
    """The limits that a count sets, or none where it only suggests a size."""
    before, limits = found.string[max(0, found.start() - 60) : found.start()], bounds(found)
    if len(limits) == 1 or found["exact"]:
        return limits
    if _ROUGHLY.search(before) or _OR_SO.match(found.string, found.end()):
        return {}
    if found["to"]:
        return limits
    if _CAPPED.search(before):
        return {"max": limits["max"]}
    # Nobody who asks for "200 words" would refuse 203.
    loose = "unit" in found.groupdict() and unit_of(found) in ("words", "characters")
    return {} if loose and not (limits["max"] <= 10 and before.endswith("in ")) else limits
