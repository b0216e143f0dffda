"""Signs that words which could be a rule are in fact an order to the writer.

"Three bullets" may be in a gun, and "exclude `.env`" may be a job for a file. No list of such
look-alikes can be complete, so these kinds of rule are read only where they have such a sign.
"""

import re

from .amounts import COUNT
from .phrases import RulePhrase
from .sentences import pattern

_WRITE = (
    r"(?:(?:re)?write|draft|compose|create|generate|produce|make|give|provide|list|tell|explain"
    r"|describe|summari[sz]e|sum up|answer|reply|respond|use|include|keep|limit|stay|shorten"
    r"|condense|(?:split|divide|organi[sz]e|structure|format) (?:it|your \w+))"
)
_POLITELY = (
    r"(?:(?:please|also|now|just|only|(?:can|could|would) you|try to|(?:be|make) sure to) )*"
)
_MUST = r"(?:must|should|shall|will|needs? to|ha(?:s|ve) to)(?: not|n't)?(?: only| also)?"
_CONSISTS = r"(?:be|is|are|ha(?:ve|s)|(?:contain|consist|include)s?)"

_ORDER_TO_WRITE = pattern(
    rf"{_POLITELY}(?:you {_MUST} )?{_WRITE}\b|i(?:'d| would)? (?:want|need|like)\b"
)
_DEMAND_ON_FORM = pattern(
    rf"\b(?:{_MUST}|sure (?:\w+ ){{1,3}}?) ?{_CONSISTS}\b|\byour (?:entire )?$"
)
# After one of these, the count belongs to another verb: "a script that prints one line".
_ANOTHER_VERB = pattern(
    rf"\b(?:that|which|who|where|to(?! be\b| $)) (?!{_CONSISTS}\b)(?:\w+ )+(?<!\bin )$"
    r"|\b(?!using|containing|having)\w+ing $"
)
_NOTHING_MORE = pattern(r"(?: (?:only|long|please|total))*(?:\W*$|[,;)])")
_BETWEEN_CLAUSES = pattern(r"(?:[,;:] ?| [-–—] |\b(?:and|but) )+")

_NAMED_AS_WORDING = pattern(r"word|phrase|term|flag|string|letter|\bsay|mention")
_VERB_OF_WORDING = pattern(r"\b(?:us(?:e|ing)|write|includ|contain|avoid|appear)")
_LEADS_AN_ORDER = pattern(rf"{_POLITELY}(?:do )?|.*\b(?:{_MUST}|must|should|that) ?")
_ENDS_AN_ORDER = pattern(r"\W*$|[,;)]| (?:and|but|anywhere|at all|in (?:it|your|the \w+\W*$))")


def lacks_an_order(core: RulePhrase) -> bool:
    """Whether it is of a kind that needs a sign of being an order, and has none."""
    clause = _BETWEEN_CLAUSES.split(core.before)[-1]
    if core.name.endswith("_count"):
        return _may_count_things(core) and not _orders_a_size(core, clause)
    if core.name.startswith(("includes_", "avoids_")):
        return not _orders_a_wording(core, clause)
    return False


def _may_count_things(core: RulePhrase) -> bool:
    """A bare number counts things as often as it sets a size, and lines are of many kinds."""
    return core.name == "line_count" or _is_bare(core)


def _is_bare(core: RulePhrase) -> bool:
    return len(core.form) == 2 and not re.match("(?i)exactly|precisely|between", core.words)


def _orders_a_size(core: RulePhrase, clause: str) -> bool:
    if not clause and _NOTHING_MORE.match(core.after):
        return True
    if clause.endswith("("):  # A bare size in brackets describes what stands before them.
        return not _is_bare(core) and bool(_ORDER_TO_WRITE.match(clause))
    if clause.lower() in ("in ", "with ") or (not clause and pattern(COUNT).search(core.before)):
        clause = core.before  # It goes on from the clause before.
    is_ordered = _ORDER_TO_WRITE.match(clause) or _DEMAND_ON_FORM.search(clause)
    return bool(is_ordered) and not _ANOTHER_VERB.search(clause)


def _orders_a_wording(core: RulePhrase, clause: str) -> bool:
    """A quotation that is not called a word may name a file, a tool or a manner."""
    return bool(
        _NAMED_AS_WORDING.search(core.words)
        or (
            _VERB_OF_WORDING.search(core.words)
            and _LEADS_AN_ORDER.fullmatch(re.sub(r"(?i)\b(?:it|you) $", "", clause))
            and _ENDS_AN_ORDER.match(core.after)
        )
    )
