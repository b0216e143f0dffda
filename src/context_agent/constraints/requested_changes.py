"""Which parts of an original a request asks to change. In doubt, a part stays protected."""

import re
from collections.abc import Iterator
from typing import get_args

from ..checks.keeping import Kind, holds, items_of, numbers_of
from ..checks.obligations import content_words, sentences_in
from ..files.markdown import sections
from ..files.skill import read_skill

Item = tuple[Kind, str]
KINDS: tuple[Kind, ...] = get_args(Kind)

_REMOVE = "remove|delete|drop|cut|strip|omit|leave out|take out|get rid of"
_CHANGE = (
    "change|replace|raise|lower|increase|decrease|reduce|update|rename|rewrite|swap|switch|set"
    "|bump|relax|correct|convert"
)
# Each of these governs the words up to the next one, or to the end of the sentence.
_VERB = re.compile(
    rf"""(?P<quoted>`[^`]*`|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|\S+://\S*[^\s.,;])"""
    rf"|(?P<keep>(?:\b(?:not|never|no need to|without|avoid|nor)|n['’]t)(?: \w+)?? "
    rf"(?:{_REMOVE}|{_CHANGE}|touch|alter|modify|edit|lose|\w+ing)\b"
    rf"(?:(?:,? or|,) (?:{_REMOVE}|{_CHANGE})\b)*"
    r"|\b(?:keep(?:ing)?|preserv\w+|retain\w*|leav(?:e|ing)(?! out)|except|but not|other than"
    r"|apart from)\b|, not\b)"
    rf"|(?<!\bthe )(?<!\ba )(?<!\bto )(?<![\w-])(?:(?P<remove>{_REMOVE})|(?P<change>{_CHANGE}))\b"
    rf"|(?<=want to |need to |like to )(?:(?P<remove_>{_REMOVE})|(?P<change_>{_CHANGE}))\b"
    r"|[.;!?](?:\s|$)|\n|\b(?:but|because|so that|add|mention|explain|make)\b",
    re.IGNORECASE,
)
_STAYS = re.compile(r"(?:,|\band\b)[^,]*\b(?:stays?|remains?|unchanged|intact|as is)\b.*", re.I)
_NEW_VALUE = re.compile(r"(.*)\s(?:to|with|into|by)\s(.*)", re.IGNORECASE)
_NOUNS: dict[Kind, str] = {
    "name": "name",
    "frontmatter": "frontmatter(?: keys)?",
    "code_blocks": "(?:code )?(?:blocks?|snippets?)",
    "commands": "commands?|inline code",
    "links": "links?|urls?",
    "placeholders": "placeholders?",
    "numbers": "numbers?",
    "rules": "rules?",
}
_ARTICLES = r"(?:(?:all|of|the|every|any|its|whole|entire|skill's)\s+)*"
_ANY_NOUN = "|".join(_NOUNS.values())
_WHOLE_KINDS = re.compile(
    rf"(?:{_ARTICLES}(?:{_ANY_NOUN})(?:,? and |, |,? or )?)+"
    r"(?: (?:from|in|of) (?:it|(?:the|this) (?:skill|file|text)))?",
    re.IGNORECASE,
)


def asked_to_change(original: str, request: str) -> dict[Kind, list[str]]:
    changed, kept = set[Item](), set[Item]()
    for verb, words in _orders(request):
        if verb == "keep":
            kept |= _named(original, words)
            continue
        words, new = _STAYS.sub("", words).strip(), ""
        if verb == "change" and (parts := _NEW_VALUE.fullmatch(words)):
            words, new = parts.groups()
        named = _named(original, words)
        implied = set() if named else _replaced_numbers(original, words, new)
        values = implied | {item for item in named if _is_spelled_out(item, words)}
        changed |= named | implied | _around(original, values)
    # "Change 30 to 60 and keep the numbers" means the other numbers.
    wholly_kept = {k for k in KINDS if _all(original, k) <= kept and _all(original, k) - changed}
    exempt = changed - {item for item in kept if item[0] not in wholly_kept}
    return {
        kind: [item for item in items_of(kind, original) if (kind, item) in exempt]
        for kind in KINDS
    }


def _orders(request: str) -> Iterator[tuple[str, str]]:
    """Each verb, as "keep", "remove" or "change", with the words that it governs."""
    marks = [mark for mark in _VERB.finditer(request) if mark.lastgroup != "quoted"]
    for mark, end in zip(marks, [*(m.start() for m in marks[1:]), None], strict=False):
        words = re.sub(r"(?:[\s,]|\b(?:and|then|please)\b)+$", "", request[mark.end() : end])
        if mark[0].lower() == "rename" and re.match(
            r" (?:it |(?:the|this) skill )?(?:to|$)", words
        ):
            yield "change", "the name"
        elif mark.lastgroup:
            yield mark.lastgroup.rstrip("_"), words.strip()


def _all(text: str, *kinds: Kind) -> set[Item]:
    return {(kind, item) for kind in kinds for item in items_of(kind, text)}


def _named(original: str, words: str) -> set[Item]:
    kinds = [kind for kind, noun in _NOUNS.items() if re.search(rf"\b(?:{noun})\b", words, re.I)]
    if _WHOLE_KINDS.fullmatch(words):
        is_plural = re.search(r"s\b|\b(?:every|all|any|inline)\b", words, re.IGNORECASE)
        every = _all(original, *kinds)
        return _with_contents(every) if is_plural or len(every) == len(kinds) else set()
    named = {item for item in _all(original, *KINDS) if _is_spelled_out(item, words)}
    if not named and (in_sections := _in_sections(original, words, kinds)):
        return in_sections
    # "The rule about force-pushing" names it by its subject.
    topic = content_words(re.sub(rf"(?i)\b(?:{_ANY_NOUN}|about|against|says|saying)\b", "", words))
    about = {i for i in _all(original, *kinds) if topic and topic <= content_words(i[1])}
    return _with_contents(named or about)


def _is_spelled_out(item: Item, words: str) -> bool:
    kind, text = item
    if kind == "numbers":
        return text in numbers_of(words)
    if kind == "frontmatter":
        return holds(words, text.partition(":")[0] or text)
    if kind == "name":
        return words.strip("`\"'") == text
    if text.isalpha():  # `test` is not named by "the test section".
        return bool(re.search(rf"[`\"'“]{text}[`\"'”]", words))
    return holds(words.casefold(), text.casefold().rstrip(".") or text)


def _in_sections(original: str, words: str, kinds: list[Kind]) -> set[Item]:
    found = set[Item]()
    for heading, text in sections(read_skill(original).body):
        titles = (re.escape(t) for t in (heading, *heading.split(": ", 1)) if t)
        title = f"(?:{'|'.join(titles)})" if heading else "(?!)"
        name = rf"(?:section (?:on )?\W?{title}|\W?{title}\W? section|\W{title}\W|{title}$)(?!\w)"
        if re.search(rf"(?:^|, |\band ){_ARTICLES}{name}", words, re.IGNORECASE):
            found |= _all(text, *KINDS)
        elif re.search(rf"\b(?:in|from|under|of) {_ARTICLES}{name}", words, re.IGNORECASE):
            found |= _with_contents(_all(text, *kinds))
    return found


def _with_contents(items: set[Item]) -> set[Item]:
    """What stands in a rule or a block goes with it."""
    passages = [text for kind, text in items if kind in ("rules", "code_blocks")]
    inner = (_all(text, "commands", "links", "placeholders", "numbers") for text in passages)
    return items.union(*inner)


def _replaced_numbers(original: str, subject: str, new: str) -> set[Item]:
    """The old value, when "set the timeout to 60" does not give it."""
    if not numbers_of(new) or not (topic := content_words(subject)):
        return set()
    about = [s for s in sentences_in(read_skill(original).body) if topic <= content_words(s)]
    return {("numbers", number) for sentence in about for number in numbers_of(sentence)}


def _around(original: str, values: set[Item]) -> set[Item]:
    """The code and the rules that cannot stay as they are once these items change."""
    return {
        (kind, text)
        for kind, text in _all(original, "code_blocks", "commands", "rules")
        for inner, value in values
        if inner in ("commands", "links", "placeholders", "numbers")
        and (value in numbers_of(text) if inner == "numbers" else holds(text, value))
        # A rule may be reworded anyway; it is at risk only if the value is most of it.
        and (kind != "rules" or 2 * len(content_words(value)) >= len(content_words(text)))
    }
