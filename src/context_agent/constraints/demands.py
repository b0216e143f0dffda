"""What a request demands that no check covers, and whether a judge could tell it by reading."""

import re
from collections import defaultdict
from collections.abc import Iterator

from .amounts import NUMBER
from .phrases import RulePhrase
from .reader import stated
from .sentences import Sentence, own_words, pattern, sentences

_DEMAND = pattern(
    r"\b(?:must|should(?! (?:i|we)\b)|make sure|you (?:need|have) to)\b"
    r"|^(?:(?:please|first|also|then),? )*(?:do not|don't|never|avoid|only|use|include|mention|add"
    r"|keep|start|begin|end|repeat|mark|name|say|cite)\b"
)
_PARTS = r"word|letter|character|sentence|line|paragraph|bullet|section|placeholder"
_LIMIT = r"at (?:least|most)|(?:more|less|fewer) than|under|up to"
_EXACT = {
    "count": pattern(
        rf"\b(?:{_LIMIT}|exactly) {NUMBER} (?:\w+ )?(?:{_PARTS})s?\b"
        rf"|\b(?:{_LIMIT}|exactly) {NUMBER} times\b(?! (?:an?|per|each|every|daily)\b)"
        rf"|\b(?:ha(?:ve|s)|contains?|be|into) {NUMBER}(?: to {NUMBER})? (?:{_PARTS})s\b"
    ),
    "wording": pattern(
        r"\bword for word\b|\bverbatim\b|\bexact (?:phrase|word)|\bexactly (?:like|as)\b"
        r"|\b(?:start|begin|end)s? with the word\b"
        r"|\brepeat\w* (?:the|this|my) (?:\w+ )?(?:request|prompt|question|sentence|text|line)\b"
    ),
    "case": pattern(r"\b(?:capital letters|capitali[sz]ed words|all caps|(?:lower|upper) ?case)\b"),
}


def is_exact(wording: str) -> bool:
    """Whether deciding it takes counting a text's parts, or comparing letter by letter."""
    return any(sign.search(wording) for sign in _EXACT.values())


def other_demands(prompt: str) -> list[str]:
    """The sentences that demand something which code does not check."""
    read = defaultdict(list)
    for core, source in stated(prompt):
        read[source].append(core)
    demands = []
    for number, sentence in enumerate(sentences(own_words(prompt), prompt)):
        cores = read[sentence.said.rstrip(".!?")]
        # The first sentence is the task itself.
        is_plain = number and not cores and _DEMAND.search(sentence.text)
        if (is_plain or any(_unread(sentence, cores))) and sentence.said[-1] != ":":
            demands.append(sentence.said)
    return demands


def _unread(sentence: Sentence, cores: list[RulePhrase]) -> Iterator[re.Match[str]]:
    """The signs of an exact demand that belong to none of these cores."""
    counts_marks = any(core.name.startswith("marked_") for core in cores)
    for kind, sign in _EXACT.items():
        for found in sign.finditer(sentence.text):
            overlaps = any(
                len(core.before) < found.end() and found.start() < len(core.before + core.words)
                for core in cores
            )
            if not (overlaps or (kind == "count" and counts_marks)):
                yield found
