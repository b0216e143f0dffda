"""What code can add to a judge's word: finding its quotation."""

import re

import regex

from ..checks.splitting import UNSPACED

_WORD = re.compile(r"[^\s*_`\"'“”‘’]+")
_PLAIN_MARKS = str.maketrans("‐‑‒–—−，；：！？（）「」『』«»„", '------,;:!?()"""""""')
_EDGES = regex.compile(r'^[\s.,;:"“”]+|[\s,;:"“”、،\p{Sentence_Terminal}]+$')
# In these scripts a word may begin or end anywhere, with no space to show it.
_SPACED = (
    rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}ー\p{{Hangul}}\p{{Thai}}\p{{Lao}}\p{{Khmer}}"
    r"\p{Myanmar}]]"
)
_WORD_EDGE = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"


def find_quotation(quotation: str, text: str) -> str | None:
    """The passage as it stands in the text.

    Models copy words faithfully, but not case, spacing, emphasis or quotation marks, so those may
    differ. A passage shortened with "..." must be found piece by piece, in order.
    """
    if not re.search(r"\w", quotation):
        return None
    if (exact := quotation.strip()) in text and len(exact) > 3:
        return exact
    plain = text.translate(_PLAIN_MARKS)
    quotation = quotation.translate(_PLAIN_MARKS).replace("\\n", " ")
    for pieces in ([quotation], re.split(r"\[?(?:\.\.\.|…)\]?", quotation)):
        spans: list[tuple[int, int]] = []
        for piece in filter(None, (_EDGES.sub("", piece) for piece in pieces)):
            words = r"[\s*_`\"'“”‘’]*".join(map(regex.escape, _WORD.findall(piece)))
            pattern = regex.compile(_WORD_EDGE + words + _WORD_EDGE, regex.IGNORECASE | regex.V1)
            if not words or not (found := pattern.search(plain, spans[-1][1] if spans else 0)):
                break
            spans.append(found.span())
        else:
            return text[spans[0][0] : spans[-1][1]] if spans else None
    return None


def only_claims(quotation: str, criterion: str) -> bool:
    """Whether the passage says of itself what the criterion asks, as in "This shows an example"."""
    if not (asked := re.match(r"(?i)(?:it|(?:the|this) \w+) (?!is |are )(.+)", criterion)):
        return False
    opening = " ".join(asked[1].split()[:3])
    own = set(re.findall(r"\w+", quotation.lower())) - set(re.findall(r"\w+", criterion.lower()))
    return bool(find_quotation(asked[1] if len(own) > 3 else opening, quotation))
