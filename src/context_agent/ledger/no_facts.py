"""The lines of an English text that state no fact, as far as their form shows it."""

import regex

from .figures import figures_in
from .sentences import Sentence

_MOST_WORDS = 6
"""Of a heading or a signature. A longer one may well say something."""
_ADDRESSED = r"(?-i:\p{Lu})[\p{L}.'’-]*|and|or|all|team|everyone|colleagues?|patient"
_NAME = rf"(?:,?(?:\ (?:{_ADDRESSED})){{1,5}})?"
_GREETING = regex.compile(
    rf"(?:dear|hi|hello|good\ (?:morning|afternoon|evening)|to\ whom\ it\ may\ concern){_NAME}\W*",
    regex.IGNORECASE,
)
_SIGN_OFF = regex.compile(
    rf"""(?:yours(?:\ \w+ly)?|sincerely(?:\ yours)?|(?:with\ )?(?:\w+\ )?(?:regards|wishes)
    |(?:all\ the\ )?best|warmly|take\ care|(?:many\ )?thanks|thank\ you){_NAME}\W*""",
    regex.IGNORECASE | regex.VERBOSE,
)
_COURTESY = regex.compile(
    r"""(?:(?:i|we)\ hope\ (?:this(?:\ \w+)?\ finds\ you|you\ are(?:\ \w+ing)?)\ well
    |thank\ you\ for\ (?:your\ )?\w+
    |(?:if\ you\ have\ any\ questions(?:\ or\ concerns)?,\ )?
     (?:please\ )?(?:feel\ free\ to\ |(?:do\ not|don['’]t)\ hesitate\ to\ )?
     (?:(?:contact|call|ask)\ (?:me|us|our\ \w+)|let\ (?:me|us)\ know|get\ in\ touch|reach\ out)
     (?:\ (?:if\ you\ have|with)\ any\ questions(?:\ or\ concerns)?)?
    )\W*""",
    regex.IGNORECASE | regex.VERBOSE,
)
_HEADING = regex.compile(r"^#{1,6}\s|:[*_]*$|^(\*\*|__)[^*_.]*\1$")
_TABLE_RULE = regex.compile(r"[^\S\n]*\n[ |:]*-[ |:-]*$", regex.MULTILINE)


def why_exempt(sentence: Sentence, text: str) -> str | None:
    """What kind of line it is, if it needs no evidence. One with a figure always does."""
    words = sentence.text
    is_short = len(words.split()) <= _MOST_WORDS
    if figures_in(words):
        return None
    if _GREETING.fullmatch(words) or _SIGN_OFF.fullmatch(words) or _COURTESY.fullmatch(words):
        return "a greeting or a courtesy"
    closes = sentence.before.endswith(",") and _SIGN_OFF.fullmatch(sentence.before)
    if is_short and closes and not words.endswith("."):
        return "a signature"
    if (is_short and _HEADING.search(words)) or _TABLE_RULE.match(text, sentence.end):
        return "a heading"
    return None
