"""Signs that the core of a rule is no firm demand on the whole result."""

import re
from typing import NamedTuple, Self

from .amounts import COUNT, NUMBER
from .orders import lacks_an_order
from .phrases import RulePhrase
from .sentences import Sentence, pattern

_MAKE = r"(?:write|draft|compose|create|generate|produce|give(?: me)?|provide|list|i (?:need|want))"
_MUST = r"(?:must|should|shall|needs? to|ha(?:s|ve) to|can(?:not|'t)?)\b"
_RESULT = r"(?:response|answer|reply|output|result|thing|text)"
_WHOLE = pattern(rf"\b(?:your (?:\w+ )?{_RESULT}|(?:entire|whole) \w+)\b")
_NAMES_THE_ANSWER = pattern(
    r"\b(?:your|entire|whole) (?:response|answer|reply)\b|^(?:respond|reply|output only)\b"
)
_CLAUSE = pattern(r"[,;:(] ?| [-–—] |\b(?:and|but) ")

LONGEST_PLAIN_REQUEST = 800
"""Characters. A longer one is a document, whose rules are mostly for one step or section of it."""

# In the request as a whole.
_PROGRAM = pattern(
    r"\b(?:function|method|script(?<!post script)|validator|parser|regex|endpoint|query|handler"
    r"|system prompt|(?:chat)?bot|route|one-liner|(?:this|my) code"
    rf"|{_MAKE} an? (?:\w+ ){{0,2}}(?:class|program|api|cli|tool|prompt|schema|app))s?\b"
)
_ALIKE = pattern(
    rf"\b(?:{_MAKE}|suggest) (?:exactly )?(?!1 |one |a )(?:{NUMBER}|some|several) "
    r"(?!(?:or \w+ |to \w+ |very |short )*(?:word|sentence|line|paragraph|char|bullet|advice))"
)
_SEVERAL = pattern(
    rf"\b{_MAKE} an? (?:(?!about |between |for |of )[\w-]+ ){{1,6}}and an? "
    rf"|\b(?:then|also) (?:{_MAKE}|explain|summari[sz]e)\b"
    r"|\b(?:for each|for every|faq|these questions)\b"
)
_DELIVERABLE = pattern(
    rf"(?:^|[.!?,\n] ?|\b(?:and|please) )(?:(?:{_MAKE}|add|include|propose|(?:end|start) with) "
    rf"(?:an?(?! post ?script| p\.| title)|the(?! (?:key)?word| following| phrase| letter| answer)"
    rf"|{COUNT} (?:about|on))|(?:explain|describe|summari[sz]e)(?! it| your))\b"
)
_LETTER = pattern(rf"{_MAKE} an? (?:[\w-]+ ){{0,3}}(?:e-?mail|letter)\b")
_DRAMA = pattern(r"\b(?:play|screenplay|story|novel|scene|drama|cast|film|movie|game|sketch)\b")
_ASKED_FOR = pattern(
    rf"\b(?:{_MAKE}|make|me|into) an? ((?:(?!about|on\b|for\b|with)[\w-]+ ?){{1,4}})"
)

# Before the core.
_PART = pattern(
    r"\b(?:(?:each|every)(?! letter)|titles?|head(?:line|ing|er)s?|subject|sections?|intro"
    r"|introduction|conclusion|opening|closing|captions?|comments?|docstrings?|fields?|keys"
    r"|stanzas?|chorus|meta description|examples?|followed by"
    r"|(?:first|second|third|last|final|\d(?:st|nd|rd|th)|no) (?:\w+ )?(?:paragraph|sentence|line)"
    r"|paragraph \d)\b"
)
_PIECES = pattern(
    r"\b(?<!\d )(?:sentence|bullet|point|line|paragraph|step|item|tweet|tagline|function"
    r"|word|name)s(?: that are| of| with| in| to)?\W+$"
)
_SOME_OF_IT = pattern(
    r"\b(?:(?:write|put|keep|make) (?:the )?\w+[^s\W]s|words?|name|few|some)(?: that are| with)? $"
)
_DENIED = pattern(r"\b(?:not|never|avoid|cannot|\w+n't|no need|without)\b(?! forget)")
_OPTIONAL = pattern(
    r"\b(?:(?<!as )if|unless|either|otherwise|except|ideally|preferably|maybe|optional\w*"
    r"|mostly|mainly|usually|generally|typically|sometimes|where possible"
    r"|not (?:a )?strict|(?:for|in) (?:each|every)|(?:fine|ok|okay|free) to"
    r"|you (?:can|may) (?!only)"
    r"|or (?:as|in|an?|use|write|else|yaml|toml|xml|csv))\b|(?:^|, )when(?:ever)?\b"
)
_REPORTED = pattern(
    r"\b(?:(?:(?:tell|ask|remind|urg|teach)\w* (?!me|you)(?:\w+ ){1,3}|how |when )to|who|why"
    r"|(?:about|on|of|against) (?=(?:writ|typ|us|answer|text)ing))\b ?(?:\w+ )?(?:in )?$"
    r"|\b(?:how|when) to \w+ \w+ (?=$)(?<!bread )|\b(?:when|whether|such) $|\w+s that $"
    r"|\b(?:where|that|because) (?:we|they|he|she|the \w+ (?:is|are)) \w+ $"
    r"|\bwrap\w* at $"
)
_STATEMENT = pattern(
    r"(?:i|we|he|she|they|it|my|our|his|her|their|the|this|there|is|are|do(?! not)|does|did"
    r"|why|what|how|which)\b"
)
_ASKING = pattern(
    rf"\b(?:{_MUST}|shouldn't|mustn't|please|sure|ensure|want|need|like|prefer|expect|allowed|permitted|forbidden"
    rf"|banned|prohibited|limit|required|keep|(?:you|,|and) {_MAKE})\b"
)
_DESCRIBED = pattern(r"\b(?:is|are|was|were|has|had|returns|stored|saved|comes?) (?:only |just )?$")
_DEMANDED = pattern(r"\b(?:sure|ensure|that|there is|so|allowed|permitted|forbidden|prohibited)\b")
# The noun that a rule hangs on: "slides must be", "keep dialogue", "Slides:", "with a hook of".
_OWNERS = [
    pattern(rf"\b(?P<noun>\w+) {_MUST}(?:n't)?(?: \w+){{0,3}} $"),
    pattern(r"\b(?:keep|limit|show|put)(?:ing)? (?:\w+ ){0,2}?(?P<noun>\w+) (?:to )?$"),
    pattern(r"^(?:the )?(?P<noun>\w+s):? $"),
    pattern(r"\bwith an? (?:\w+ )?(?P<noun>\w+) of $"),
]
_THE_RESULT = pattern(
    rf"{_RESULT}|it|this|you|i|there|that|which|and|but|everything|things|length|count|letters?"
    r"|total|limit|range|short|brief|concise|rules|requirements|constraints|instructions|always"
)
_RETELLING = frozenset({"summary", "description", "explanation"})
_OF_THE_INPUT = pattern(
    r"\b(?:the|this|these|those|my|following|first|last|next|by|(?:my|this) \w+ of"
    r"|add|cut|remove|delete|spend|insert|(?:open|start|begin|end|finish|close) with(?: an?)?) $"
)

# After the core.
_NARROWED = pattern(
    r" ?(?:long )?(?:each|per|apiece|instead|rather|too|so (?:much|often)|when(?! (?:writ|answer))"
    r"|before|after|between|unless|more than|(?:at (?:least|most)|less than|fewer than|exactly|for)"
    r" (?!once(?! or)|the (?:whole|entire)|your|an?\b)|\S+ times|twice|once or|words"
    rf"|(?:in|for|from|of|at) (?:the |your |an? |any )?(?:{_PART.pattern}|first|last|start))(?!\w)"
    r"| (?:at (?:least|most)|exactly|(?:less|fewer) than) (?!once(?! or))|, but only"
)
_COUNT_NARROWED = pattern(
    r" (?:(?:that|which) (?!\w+s\b)|with (?!no\b|an?\b)|(?:start|begin|end)ing|and an? |from"
    r"|of (?:the|my|this)|below|above|in (?:all|cap|upper|bold|italic))"
)
_CASE_NARROWED = pattern(r" (?:for (?!the (?:whole|entire)|your)|on |to (?:highlight|emphasi))")

_OF_ONE_PIECE = pattern("(?:word|character|sentence|line|paragraph)_count|valid_|starts_|ends_")
_OF_SOURCE_CODE = pattern("line_count|includes_|avoids_")


class RequestTraits(NamedTuple):
    """What a request asks for, as far as that changes the meaning of its rules."""

    program: bool
    alike: bool
    """Several pieces of one kind, which one JSON or YAML text can hold."""
    several: bool
    letter: bool
    drama: bool
    inner: frozenset[str]
    """The sentences of a long request, apart from its first two and its last."""
    nouns: frozenset[str]
    """Words by which it may refer to the result."""

    @classmethod
    def read(cls, own: str, sentences: list[Sentence]) -> Self:
        asked = _ASKED_FOR.search(own)
        is_long = sum(len(sentence.text) for sentence in sentences) > LONGEST_PLAIN_REQUEST
        return cls(
            inner=frozenset(sentence.said for sentence in sentences[2:-1] if is_long),
            program=bool(_PROGRAM.search(own)),
            alike=bool(_ALIKE.search(own)),
            several=bool(_SEVERAL.search(own)) or len(_DELIVERABLE.findall(own)) > 1,
            letter=bool(_LETTER.search(own)),
            drama=bool(_DRAMA.search(own)),
            nouns=frozenset(asked[1].lower().split() if asked else _RETELLING),
        )


def is_doubtful(core: RulePhrase, sentence: Sentence, request: RequestTraits) -> bool:
    clause = _CLAUSE.split(core.before)[-1]
    if _not_firm(core, clause, sentence) or _not_asked(core, clause) or lacks_an_order(core):
        return True
    if sentence.said in request.inner and not _NAMES_THE_ANSWER.search(clause + core.words):
        return True
    if core.name.startswith("marked_"):  # Marks set off parts, so naming a part raises no doubt.
        return request.program
    if _narrowed(core, clause):
        return True
    if _WHOLE.search(clause + core.words + _CLAUSE.split(core.after)[0]):
        return bool(_PART.search(_WHOLE.split(clause)[-1]) or _PART.search(clause[:25]))
    return _of_a_part(core, clause, sentence) or _of_something_else(core, clause, request)


def _not_firm(core: RulePhrase, clause: str, sentence: Sentence) -> bool:
    """It is conditional, one of several options, or the opposite of what is wanted."""
    return bool(
        _OPTIONAL.search(sentence.text)
        or _OPTIONAL.search(sentence.heading)
        or _DENIED.search(sentence.heading)
        or _DENIED.search(clause)
        or re.search(r"\bor $", clause)
        or (re.match(",? or ", core.after) and not core.name.startswith("no_"))
    )


def _not_asked(core: RulePhrase, clause: str) -> bool:
    """It describes something, or it is what someone else is to do."""
    lead = core.before + core.words
    return bool(
        (_STATEMENT.match(lead) and not _ASKING.search(lead))
        or (_DESCRIBED.search(clause) and not _DEMANDED.search(lead))
        or _REPORTED.search(clause)
    )


def _narrowed(core: RulePhrase, clause: str) -> bool:
    """The words next to it confine it to some of the text."""
    if core.name.endswith("_count"):
        adds = re.search(r"(?i)includ\w+ $", clause) and re.match(" (?:about|on) ", core.after)
        if adds or _OF_THE_INPUT.search(clause) or _COUNT_NARROWED.match(core.after):
            return True
    if core.name == "letter_case" and (
        _SOME_OF_IT.search(clause) or _CASE_NARROWED.match(core.after)
    ):
        return True
    return bool(_NARROWED.match(core.after))


def _of_a_part(core: RulePhrase, clause: str, sentence: Sentence) -> bool:
    if core.name == "postscript":
        return bool(re.search(r"(?i)\b(?:each|every)\b", core.before))
    # "It", or a clause with no words of its own, continues whatever came before.
    pronoun = re.search(r"(?i)\bit\b", clause + core.words)
    continues = pronoun or not re.search(r"\w{2}", clause)
    return bool(
        _PART.search(core.before if continues else clause)
        or _PART.search(sentence.heading)
        or _PIECES.search(core.before)
        or (pronoun and _PART.search(sentence.previous))
    )


def _of_something_else(core: RulePhrase, clause: str, request: RequestTraits) -> bool:
    owner = next(filter(None, (owner.search(core.before) for owner in _OWNERS)), None)
    if owner and not re.search(rf"(?i)\byour (?:\w+ )?{owner['noun']}\b", core.before):
        noun = owner["noun"].lower()
        if not (noun in request.nouns or _THE_RESULT.fullmatch(noun)):
            return True
    if request.program:
        of_input = core.name.startswith("avoids") and re.search(r"(?i)\bit\b", clause)
        if of_input or not _OF_SOURCE_CODE.match(core.name):
            return True
    if request.drama and core.name == "character_count":
        return all(int(str(n)) < 100 for n in core.form.values())
    # Code would count a letter's greeting and signature, which the person asking does not.
    if request.letter and {"max_sentences", "max_paragraphs"} & core.form.keys():
        return "exactly" not in core.words
    has_pieces = request.several or (request.alike and core.name != "valid_format")
    return has_pieces and bool(_OF_ONE_PIECE.match(core.name))
