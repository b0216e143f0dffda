"""Read a request's explicit rules about the result, as checks that code can decide.

The loop chases a wrong check, so doubt yields nothing and leaves the rule to the judge. A rule
is read only where it fills a clause that is known to address the whole result. English only.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, islice
from typing import NamedTuple

from pydantic import TypeAdapter

from context_agent.checks import Check
from context_agent.frozen import Frozen

# These two limits bound the work of every phrasing. What lies past them is not read.
LONGEST_SENTENCE = 400
MOST_SENTENCES = 200


class Rule(Frozen):
    """A rule that a request states about its result."""

    name: str
    check: Check
    source: str
    """The words of the request that state it."""


def _re(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# Text that is not the request's own: fenced, quoted, or pasted after an introduction.
_BLOCK = _re(r'(?ms)(```|~~~|""")(?=\w*\n).*?(?:\1|\Z)|^>[^\n]*|^<(\w+)>.*?(?:</\2>|\Z)')
_QUOTED = _re(r"""`[^`\n]+`|["“][^"“”]+["”]|(?<!\w)['‘](?:[^'‘’\n]|\b['’]\b)++['’](?!\w)""")
_PASTED = _re(
    r"\b(?:this|these|following|below|here|my|our|says?|said|wrote|reads)\b"
    r"(?! (?:are the |exact )?(?:rules|requirements|constraints|(?:key)?words|phrases?|terms):)"
    r"[^.:\n«]{0,80}:(?!//|\s*[«░])|\b(?:following|below)\b[^\n«]{0,200}\n\n(?![«░])|\n---"
    r"|(?m:^)(?:text|input|e-?mail|message|draft|ticket|context|example|from):(?!\s*[«░])"
)
_SENTENCE = re.compile(r"[\w«<≤](?:[^.!?\n»]|[.!?](?=\S)|(?<=\.[geS])\.|»(?! +[A-Z]))*+»?")
_CLAUSE = _re(r"[,;:(] ?| [-–—] |\b(?:and|but) ")

# Amounts.
_SMALL = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
_SMALL += "|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split("|"))} | {"once": 1, "twice": 2}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split("|"), 2)}
_SPELT = rf"(?:(?:{_TENS})(?:[- ](?:{_SMALL}))?|{_SMALL}|a single|once|twice)\b"
_DIGITS = r"(?<!\d[.,])(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?![.,]?\d)"
_NUMBER = rf"\b(?:{_DIGITS}|(?:a|{_SPELT}) (?:hundred|thousand)\b|{_SPELT})"
_NOT = r"(?:not be|not?|(?:do not|don't|never) (?:be|use|write|go|make it)) "
_AMOUNT = (
    rf"(?<!\w)(?:(?:(?P<most>{_NOT}(?:(?:more|longer) than|over)|at most|up to|within|<=|≤"
    r"|(?:a )?max(?:imum)?(?: of|:)?|(?:do not|don't|not|never|without) (?:to )?exceed(?:ing)?)"
    rf"|(?P<least>{_NOT}(?:less|fewer|shorter) than|at least|(?:a )?min(?:imum)?(?: of|:)?)"
    r"|(?P<under>under|below|(?:less|fewer|shorter) than|<)|(?P<over>over|(?:more|longer) than)"
    rf"|(?P<exact>exactly|precisely)) ?(?:a total of )?|between )?(?P<n>{_NUMBER})"
    rf"(?:(?: ?[-–] ?| to | and | or )(?P<to>{_NUMBER}))?(?P<plus>\+| or more)?"
)
_AFTER = r"(?P<top> or (?:less|fewer)|,? (?:max(?:imum)?|at most|tops)(?=\W*$|[,;)]| and))?"
_AFTER += r"(?P<floor> or more|,? (?:minimum|at least)(?=\W*$|[,;)]| and))?"
_UNITS = {u[:4]: u for u in ("words", "characters", "sentences", "lines", "paragraphs", "bullets")}
_COUNT = (
    rf"{_AMOUNT}[- ](?:(?:very|short|brief|concise|clear|complete) ){{0,2}}"
    rf"(?P<unit>word|char(?:acter)?|sentence|line|paragraph|bullet(?:[- ]point)?)s?\b{_AFTER}"
)
_TIMES = rf"(?:for )?{_AMOUNT}(?: times?|(?<=once)|(?<=twice)){_AFTER}"

# Ways to address the whole result.
_KIND = r"(?:response|answer|reply|output|result|summary|e-?mail|letter|essay|story|poem|post"
_KIND += (
    r"|article|note|message|description|report|tweet|thing|bio|proposal|announcement|itinerary)"
)
_WHOLE = rf"(?:your|the) (?:(?:entire|whole|final|full) )?{_KIND}"
_IT = rf"(?:it|everything|{_WHOLE})"
_MAKE = r"(?:write|draft|compose|create|generate|produce|give(?: me)?|provide|list|i (?:need|want))"
_RECAST = r"(?:answer|respond|reply|explain|describe|summari[sz]e|rewrite|tell me|organi[sz]e)"
_POLITE = (
    r"(?:(?:please|also|just|only|but|and|finally|(?:can|could|would) you|you (?:must|should)"
    r"|i(?: would|'d) like you to|explicitly|remember to"
    rf"|(?:(?:make|making|be) sure|ensure)(?: that| to| you)?|(?:in|at the end of) {_WHOLE}),? )*"
)
_MUST = r"(?:must|should|needs to|has to) "
_SHALL = rf"(?:{_IT} )?(?:{_MUST})?"
_SURE = r"(?:(?<=sure )|(?<=that ))"  # "It is 900 words" describes; "make sure it is" asks.
_BE = rf"(?:{_SHALL}be|there {_MUST}be|(?:keep|make) {_IT}|{_SURE}(?:{_IT} is|it's|there are)) "
_HAS = rf"(?:{_SHALL}(?:have|contain|use)|{_SURE}{_IT} (?:has|contains)) "
_ONE = rf"{_MAKE} an? (?:(?!(?:about|on|for|of|with|to|in|from|that|not)\b)[\w-]+ ){{1,4}}"
_TASK = rf"(?:{_MAKE}|{_RECAST}) (?:(?!(?:not|never|\w+n't)\b)\S+ )*?"
_OPENS = _re(
    rf"{_POLITE}(?:{_MAKE}|{_RECAST}|(?:{_IT}|there|the (?:word|letter) \S+) {_MUST}|keep|make|use"
    rf"|do not|don't|avoid|include|mention|add|no |{_COUNT}|(?:length|format|rules|requirements):)"
)
_OUTRIGHT = _re(r"\byour (?:\w+ )?(?:response|answer|reply)\b")

# Signs that a rule may be about a part, about something else, or not firm.
_PART = _re(
    r"\b(?:each|every|titles?|head(?:line|ing|er)s?|subject|sections?|intro|introduction|conclusion"
    r"|opening|closing|captions?|comments?|docstrings?|fields?|keys|stanzas?|meta description)\b"
)
_ELSEWHERE = _re(
    rf"{_PART.pattern}|\b(?:first|last|then|who|which|where|how to|(?<!sure )that|remind\w*"
    r"|(?:tell|ask|say)(?:s|ing))\b"
    r"|\b(?:sentence|bullet|point|line|paragraph|step|item|example|tweet|tagline)s\W+$"
)
_DENIED = _re(r"\b(?:not|never|avoid|\w+n't)\b(?!.*\bbut )")
_HEDGED = _re(
    r"\b(?:(?<!as )if|unless|when(?:ever)?|either|otherwise|except|ideally|preferably|maybe|per"
    r"|optional\w*|not (?:a )?strict|(?:for|in) (?:each|every)|apiece"
    r"|or (?:as|in|an?|use|write|else|yaml|toml|xml|csv))\b"
)
_BEHAVIOUR = _re(
    r"\b(?:function|method|script|validator|parser|regex|endpoint|query|system prompt|(?:chat)?bot"
    r"|route|handler|one-liner|(?:this|my) code"
    rf"|{_MAKE} an? (?:\w+ ){{0,2}}(?:class|program|api|cli|tool|prompt|schema|app))s?\b"
)
_SEVERAL = _re(
    rf"\b(?:{_MAKE}|suggest) (?:exactly )?(?!1 |one |a )(?:{_NUMBER}|some|several) "
    r"(?!(?:or \w+ |to \w+ |short )?(?:word|sentence|line|paragraph|char))"
    rf"|\b{_MAKE} an? [^.,\n]{{1,40}} and an? |\b(?:then|also) (?:{_MAKE}|{_RECAST})\b"
    r"|\b(?:for each|for every|faq|these questions)\b"
)
_DELIVERABLE = _re(
    rf"(?:^|[.!?,\n] ?|\b(?:and|please) )(?:(?:{_MAKE}|add|include|propose|(?:end|start) with) "
    rf"(?:an?|the(?! (?:key)?word)|{_COUNT} (?:about|on))|explain|describe|summari[sz]e)\b"
)
_ENDS = _re(
    r"(?:[.!?]*$| ?[,;:()]| (?:at the end|long|please|only|total|about|on|and|but|using|with"
    r"|separated|at all|such as|anywhere|throughout|explaining|describing|summari[sz]ing|for an?"
    rf"|[-–—]|in (?:total|length|markdown|plain|{_WHOLE}))(?!\w))"
    r"(?! ?(?:each$|or|but only|the (?:first|last)|(?<=and )an?)\b)"
)

# Literals. A quotation reads as «___» here, and `_literals` fetches its text from the request.
_LIST = r"(?P<items>«_+»(?:(?:,? (?:and|or|nor) |,? )«_+»)*)"
_TERM = r"(?:the )?(?:following |these )?(?:exact )?(?:(?:key)?word|phrase|term|flag|string)s?:? "
_NAMED = r"the (?:(?:key)?word|(?P<letter>letter)) (?P<items>«_+»|(?!count|limit)\w+)"
_SAY = r"(?:us(?:e|es|ing)|includ(?:e|es|ing)|contains?|mention(?:s|ing)?|say(?:ing)?)"
_NEVER = r"\b(?:(?:do not|don't|never|not|cannot|shouldn't|without|avoid|refrain from) )"
_MARKS = {"comma": ",", "semicolon": ";", "em dash": "—", "exclamation": "!"}
_MARK = r"(?P<mark>comma|semicolon|em[- ]dash|exclamation(?= mark| point))(?: mark| point)?e?s"

_Form = dict[str, str | int | list[str]]
_Named = tuple[str, _Form] | None


def _value(number: str) -> int:
    if number[0].isdigit():
        return int(number.replace(",", ""))
    words = re.split("[- ]", number.lower())
    scale = {"hundred": 100, "thousand": 1000}.get(words[-1], 1)
    return scale * (sum(_VALUES.get(word, 0) for word in words) or number.lower() != "zero")


def _bounds(found: re.Match[str]) -> dict[str, int]:
    n = _value(found["n"])
    if found["to"]:
        return {"min": n, "max": _value(found["to"])}
    if found["most"] or found["top"] or found["under"]:
        return {"max": n - bool(found["under"])}
    if found["least"] or found["floor"] or found["plus"] or found["over"]:
        return {"min": n + bool(found["over"])}
    return {"min": n, "max": n}


def _literals(found: re.Match[str], said: str) -> list[str]:
    spans = [q.span() for q in re.compile("«_+»").finditer(found.string, *found.span("items"))]
    return [said[start + 1 : end - 1] for start, end in spans] or [found["items"]]


def _count(found: re.Match[str], said: str) -> _Named:
    unit, bounds = _UNITS[found["unit"][:4].lower()], _bounds(found)
    before, few = said[: found.start()].lower(), max(bounds.values()) <= 10
    if len(bounds) == 2 and not (found["to"] or found["exact"]):
        if before.endswith(" to "):  # "Keep it to 80 words."
            del bounds["min"]
        elif unit in ("words", "characters") and not (few and before.endswith("in ")):
            return None  # Nobody who asks for "200 words" would refuse 203.
    if few and (unit == "characters" or (unit == "words" and "max" not in bounds)):
        return None  # These are a story's characters, or words of some special kind.
    return f"{unit[:-1]}_count", {f"{side}_{unit}": n for side, n in bounds.items()}


def _occurrences(found: re.Match[str], said: str) -> _Named:
    text, whole = _literals(found, said)[0], not found["letter"]
    form: _Form = {"occurrences": text, "ignore_case": True, "whole_word": whole}
    return (f"uses_{text}", form | _bounds(found)) if whole or len(text) == 1 else None


def _wording(kind: str, name: str) -> Callable[[re.Match[str], str], _Named]:
    def read(found: re.Match[str], said: str) -> _Named:
        # People put the sentence's own comma or full stop inside the closing quotation mark.
        texts = [text.rstrip(",.") or text for text in _literals(found, said)]
        alternatives = kind == "contains" and " or " in found["items"]
        if alternatives or any(re.search(r"^\s*$|\[.+\]|\{.+\}|<.+>", text) for text in texts):
            return None
        whole = kind == "not_contains" and not found.groupdict().get("letter")
        whole = whole and all(re.fullmatch(r"\w(?:.*\w)?", text) for text in texts)
        prose = said[found.start("items")] != "`"
        return f"{name}_{texts[0]}", {kind: texts, "ignore_case": prose, "whole_word": whole}

    return read


def _edge(found: re.Match[str], said: str) -> _Named:
    kind = "starts_with" if found["start"] else "ends_with"
    text, *others = _literals(found, said)
    open_ended = others or re.search(r"^\s*$|[\[{<]|\.\.\.|…|,$", text)
    a_topic = found["start"] and text[:1].islower()  # 'Start with "git init"' orders a lesson.
    return None if open_ended or a_topic else (kind, {kind: text, "ignore_case": True})


def _mark(found: re.Match[str], said: str) -> _Named:
    mark = found["mark"].lower().replace("-", " ")
    return f"no_{mark}", {"not_contains": [_MARKS[mark]]}


def _quotation_mark(kind: str, found: re.Match[str], said: str) -> _Named:
    return kind, {kind: '"'}


def _postscript(found: re.Match[str], said: str) -> _Named:
    return "postscript", {"contains": [found[1]]}


def _case(found: re.Match[str], said: str) -> _Named:
    lower = bool(found["lower"]) != found[0].lower().startswith("no ")
    return "letter_case", {"case": "lower" if lower else "upper"}


def _format(found: re.Match[str], said: str) -> _Named:
    return "valid_format", {"valid": found["format"].lower()}


class _Phrasing(NamedTuple):
    lead: str
    """All that may stand between the start of the clause and the rule."""
    rule: str
    read: Callable[[re.Match[str], str], _Named]


_INCLUDES, _AVOIDS = _wording("contains", "includes"), _wording("not_contains", "avoids")
_ASKED = rf"{_SHALL}|{_ONE}(?:that )?"
_CASES = r"(?:(?P<lower>lower[- ]?case)|upper[- ]?case|capital(?= letter)|caps)(?: letters)?"
_IN_QUOTES = rf"\b(?:(?:wrap|put) {_IT}|wrapped) (?:in|with) double quot(?:es|ation marks)"
_PHRASINGS = [
    _Phrasing(rf"{_SHALL}|{_BE}(?:to )?|{_HAS}|{_ONE}(?:of |with |that is )?", _COUNT, _count),
    _Phrasing(rf"(?:{_MAKE}|stay|in) |{_TASK}(?:in|using) |{_RECAST} (?:with )?", _COUNT, _count),
    _Phrasing(rf"(?:limit|cut|trim|shorten|reduce) (?:{_IT}|this) to ", _COUNT, _count),
    _Phrasing(rf"{_ONE}for (?:(?!with )\w+ ){{0,3}}\w*[^s ] ", _COUNT, _count),
    _Phrasing(rf"{_MAKE} an? ", rf"{_COUNT} {_KIND}\b(?: of\b.*)?", _count),
    _Phrasing(_ASKED, rf"(?:{_SAY} )?{_NAMED} (?:(?:{_MUST})?appears? )?{_TIMES}", _occurrences),
    _Phrasing(
        _ASKED, rf"\b(?:{_SAY} {_TERM}|(?:include|mention)s? ){_LIST}(?: at least once)?", _INCLUDES
    ),
    _Phrasing(rf"{_ASKED}|{_TASK}", rf"(?:{_NEVER}(?:{_SAY} )?|\bno ){_TERM}{_LIST}", _AVOIDS),
    _Phrasing(
        _ASKED, rf"{_NEVER}(?:say|mention|include|use(?= «_{{1,12}}»))(?:ing)? {_LIST}", _AVOIDS
    ),
    _Phrasing(_ASKED, rf"{_NEVER}(?:{_SAY} )?{_NAMED}(?!,? (?:and|or) \S+$|,)", _AVOIDS),
    _Phrasing(rf"{_ASKED}|{_TASK}", rf"(?:{_NEVER}(?:{_SAY} )?(?:any )?|\bno ){_MARK}", _mark),
    _Phrasing(
        _SHALL,
        rf"\b(?:(?P<start>start|begin)|end|finish) (?:{_IT} )?with:? (?:exactly:? )?"
        rf"(?:(?:the|this) (?:exact )?(?:words?|phrase|line|sentence|question):? )?{_LIST}",
        _edge,
    ),
    _Phrasing(
        _SHALL, r"\b(?:add|include) a (?:postscript .{0,60}with )?(P\.(?:P\.)?S\.?)", _postscript
    ),
    _Phrasing(rf"{_BE}|", _IN_QUOTES, partial(_quotation_mark, "starts_with")),
    _Phrasing(rf"{_BE}|", _IN_QUOTES, partial(_quotation_mark, "ends_with")),
    _Phrasing(
        rf"{_BE}|{_ONE}(?:(?:to|for) \w+ )?|(?:{_RECAST}|write) (?:{_IT} )?|",
        rf"\b(?:(?:entirely )?in (?:all |only )?|all ){_CASES}",
        _case,
    ),
    _Phrasing(_HAS, rf"\b(?:all|only) {_CASES}", _case),
    _Phrasing(rf"(?:with |{_HAS})?", rf"\bno {_CASES}(?: are (?:allowed|used))?", _case),
    _Phrasing(
        rf"{_BE}(?:in )?|{_TASK}as |{_RECAST} (?:{_IT} |only )?(?:in|with) "
        r"|convert (?:\S+ ){1,4}(?:in)?to "
        rf"|(?:return|output|format|wrap|put) (?:{_IT} )?(?:as |in )?",
        r"\b(?:only )?(?:an? )?(?:valid )?(?P<format>json|yaml|toml)(?: format| object| array)?",
        _format,
    ),
]

_CHECK: TypeAdapter[Check] = TypeAdapter(Check)
_OF_ONE_PIECE = _re("(?:word|character|sentence|line|paragraph)_count|valid_|starts_|ends_")
_OF_SOURCE_CODE = _re("line_count|includes_|avoids_")
_DEMANDS = ("contains", "starts_with", "ends_with")
_IDENTIFIER = re.compile(r"(?<![\w-])(?:--?[a-zA-Z][\w-]*|(?=\w*(?:_|[a-z][A-Z]))\w+)")


def read_rules(prompt: str) -> list[Rule]:
    """Return the rules about the whole result that `prompt` states beyond doubt."""
    forms: dict[str, _Form] = {}
    sources: dict[str, list[str]] = {}
    disputed: set[str] = set()
    for name, form, source in _readings(prompt):
        known = forms.setdefault(name, {})
        if any(known.setdefault(key, value) != value for key, value in form.items()):
            disputed.add(name)
        sources.setdefault(name, []).append(source)
    for pair in combinations(forms, 2):
        if _clash(forms[pair[0]], forms[pair[1]]) or _clash(forms[pair[1]], forms[pair[0]]):
            disputed.update(pair)
    taken: Counter[str] = Counter()
    rules = []
    for name, form in forms.items():
        if name not in disputed and _can_be_met(form):
            slug = "_".join(re.findall("[a-z0-9]+", name.lower())[:4])[:40]
            taken[slug] += 1
            rules.append(
                Rule(
                    name=slug if taken[slug] == 1 else f"{slug}__{taken[slug]}",
                    check=_CHECK.validate_python(form),
                    source=" … ".join(dict.fromkeys(sources[name])),
                )
            )
    return rules


def is_grounded(check: Check, prompt: str) -> bool:
    """Say whether a proposed check rests only on literals and numbers that `prompt` sets off.

    Patterns, formats and checks that run code never do, nor does one that inverts a stated rule.
    """
    form = check.model_dump(exclude_defaults=True)
    texts = _texts(form, *_DEMANDS, "not_contains", "occurrences")
    limits = {key: n for key, n in form.items() if key.startswith(("min", "max"))}
    stated: set[tuple[str, int]] = set()
    for found in (*_re(_COUNT).finditer(prompt), *_re(_TIMES).finditer(prompt)):
        unit = f"_{_UNITS[found['unit'][:4].lower()]}" if "unit" in found.groupdict() else ""
        for side, n in _bounds(found).items():
            stated |= {
                (side + unit, n),
                (side + unit, _value(found["n"]) if not found["to"] else n),
            }
    set_off = {quoted[1:-1] for quoted in _QUOTED.findall(_BLOCK.sub("", prompt))}
    set_off |= {text.rstrip(",.") for text in set_off} | set(_IDENTIFIER.findall(prompt))
    if not (texts or limits) or not set(texts) <= set_off or not limits.items() <= stated:
        return False
    return not any(_clash(form, read) or _clash(read, form) for _, read, _ in _readings(prompt))


def _readings(prompt: str) -> Iterator[tuple[str, _Form, str]]:
    # Masks are as long as what they hide, so that an offset means the same in both texts.
    own = _BLOCK.sub(lambda block: "░" * len(block[0]), prompt)
    own = _QUOTED.sub(lambda quote: f"«{'_' * (len(quote[0]) - 2)}»", own).replace("’", "'")
    if pasted := _PASTED.search(own):
        own = own[: pasted.end()]
    several = _SEVERAL.search(own) or len(_DELIVERABLE.findall(own)) > 1
    behaviour = _BEHAVIOUR.search(own)
    # Code would count a letter's greeting and signature, which the person asking does not.
    letter = _re(rf"{_MAKE} an? (?:[\w-]+ ){{0,3}}(?:e-?mail|letter)\b").search(own)
    heading, previous, end = "", "", 0
    for sentence in islice(_SENTENCE.finditer(own), MOST_SENTENCES):
        text = sentence[0].rstrip()
        said = prompt[sentence.start() :][: len(text)]
        if "\n\n" in own[end : sentence.start()] and previous != heading:
            heading = ""
        scoped = _ELSEWHERE.search(heading) or _DENIED.search(heading) or _HEDGED.search(heading)
        if len(text) <= LONGEST_SENTENCE and not scoped and not _HEDGED.search(text):
            for (name, form), clause in _stated(text, said):
                pronoun = _re(r"\bit\b").search(clause)
                unsure = (
                    (several and _OF_ONE_PIECE.match(name))
                    or (behaviour and not _OF_SOURCE_CODE.match(name))
                    or (letter and name.startswith(("sent", "para")) and "exactly" not in text)
                    or (pronoun and _PART.search(previous))
                    or (pronoun and behaviour and name.startswith("avoids"))
                )
                if not unsure or _OUTRIGHT.search(clause):
                    yield name, form, said
        previous, end = text[-LONGEST_SENTENCE:], sentence.end()
        heading = previous if previous.endswith(":") else heading


def _stated(text: str, said: str) -> Iterator[tuple[tuple[str, _Form], str]]:
    """Yield each rule of one sentence, with the words that lead up to it in its clause."""
    for lead, rule, read in _PHRASINGS:
        for found in _re(rule).finditer(text):
            before = text[: found.start()]
            clause = _CLAUSE.split(before)[-1]
            if not _re(rf"{_POLITE}(?:{lead})").fullmatch(clause):
                continue
            if clause != before and not (_OPENS.match(text) or "sure " in clause):
                continue
            if _ELSEWHERE.search(before.removesuffix("that ").removesuffix("that is ")):
                continue
            if not clause and _DENIED.search(before) and not _re(r"no|do").match(found[0]):
                continue
            if _ENDS.match(text, found.end()) and (named := read(found, said)):
                yield named, clause


def _texts(form: _Form, *kinds: str) -> list[str]:
    values = [form[kind] for kind in kinds if kind in form]
    return [str(t) for v in values for t in (v if isinstance(v, list | tuple) else [v])]


def _clash(demanding: _Form, forbidding: _Form) -> bool:
    kinds = (*_DEMANDS, "occurrences") if "min" in demanding else _DEMANDS
    demanded = " ".join(_texts(demanding, *kinds)).lower()
    return any(text.lower() in demanded for text in _texts(forbidding, "not_contains"))


def _can_be_met(form: _Form) -> bool:
    limits = {key[:3]: n for key, n in form.items() if isinstance(n, int)}
    return max(limits.get("min", 0), 1) <= limits.get("max", 10**9)
