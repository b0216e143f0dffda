"""Counting the parts of a text as a person would."""

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
"""Scripts written without spaces, in which word processors count each character as a word."""

_RULE = regex.compile(r"\s*+([-*_=])(?:\s*+\1){2,}+\s*+")
_ITEM = regex.compile(r"[\s>]*+(?:(?:[-*+]|[0-9]{1,3}[.)])\s++(?:\[[ xX]\]\s++)?|[•◦▪‣]\s*+)(?=\S)")
_HEADING = regex.compile(r" {0,3}#{1,6}\s")
_FENCE = regex.compile(r"\s*+(`{3,}+(?=[^`]*+$)|~{3,}+)")
_TOKEN = regex.compile(rf"[{UNSPACED}]ー*|[^\s—―…|{UNSPACED}]+")
_WORDLIKE = regex.compile(r"[\p{L}\p{N}]")
_CLOSERS = "\"'”’»)]*_`"
_OPENERS = "\"'“‘«([*_`"
# Unicode's list, for every script. The Latin full stop also ends abbreviations, and is read apart.
_STOP = regex.compile(r"(?:(?![.!?]|(?<=\d)．\d)[\p{Sentence_Terminal}\u037e།])+")
_INITIALS = regex.compile(r"(?:\p{L}{1,2}\.)++\p{L}|\p{Lu}")
_TITLE = regex.compile(r"Mrs?|Ms|Dr|Prof|St|Mt|Rev|Gen|Sen|Capt|(?i:vs|cf|e\.g|i\.e)")
_ABBREVIATION = regex.compile(
    r"etc|inc|ltd|co|corp|jr|sr|al|no|fig|vol|pp?|ch|sec|approx|est|dept|ave|min|max|hrs?|oz|lbs?"
    r"|ft|tsp|tbsp|incl|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    regex.IGNORECASE,
)
_SENTENCE_OPENER = regex.compile(
    r"(?:The|This|That|These|Those|There|Then|It|He|She|We|They|You|I|An?|But|And|If|In|Our|Your"
    r"|Please|However)\b(?!\.)"
)


def characters(text: str) -> int:
    return len(regex.findall(r"\X", text.strip()))


def lines(text: str) -> int:
    return sum(1 for line in text.splitlines() if line.strip())


def words(text: str) -> int:
    prose = (_unmarked(line) for line in text.splitlines() if not _FENCE.match(line))
    return sum(1 for line in prose for token in _TOKEN.findall(line) if _WORDLIKE.search(token))


def bullets(text: str) -> int:
    return sum(1 for block in _blocks(text) for line in block if _ITEM.match(line))


def paragraphs(text: str) -> int:
    return len(_blocks(text))


def sentences(text: str) -> int:
    return sum(_sentences_in(run) for block in _blocks(text) for run in _runs(block))


def marked(text: str, opening: str, closing: str) -> int:
    """Passages on one line that begin right after their mark, as a bullet's text does not."""
    inside = rf"[^\n{regex.escape(opening + closing)}]"
    passage = rf"{regex.escape(opening)}(?!\s){inside}++{regex.escape(closing)}"
    return len(regex.findall(passage, text))


def _unmarked(line: str) -> str:
    marker = _ITEM.match(line)
    return line[marker.end() :] if marker else line


def _blocks(text: str) -> list[list[str]]:
    """The lines of each paragraph. Headings and fenced code are not paragraphs."""
    blocks: list[list[str]] = [[]]
    fence = ""
    for line in text.splitlines():
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
            blocks.append([])
        elif not line.strip() or _RULE.fullmatch(line) or _HEADING.match(line):
            blocks.append([])
        else:
            blocks[-1].append(line)
    return [block for block in blocks if block]


def _runs(block: list[str]) -> list[list[str]]:
    """The tokens of each stretch that a sentence cannot run past: a list item, or the rest."""
    runs: list[list[str]] = [[]]
    for line in block:
        if _ITEM.match(line):
            runs.append([])
        runs[-1] += _STOP.sub("! ", _unmarked(line)).split()
    return runs


def _sentences_in(tokens: list[str]) -> int:
    count, begun = 0, False
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        begun = begun or bool(_WORDLIKE.search(token))
        if begun and _ends_sentence(token, following.lstrip(_OPENERS)):
            count, begun = count + 1, False
    return count + begun


def _ends_sentence(token: str, following: str) -> bool:
    bare = token.rstrip(_CLOSERS)
    if not bare.endswith((".", "!", "?", "…")):
        return False
    if following[:1].islower() and (bare != token or bare.endswith(("...", "…"))):
        return False  # "Why?" she asked.
    if not bare.endswith("."):
        return True
    word = bare[:-1].lstrip(_OPENERS)
    if _TITLE.fullmatch(word):
        return False
    if _INITIALS.fullmatch(word):
        return bool(_SENTENCE_OPENER.match(following))
    return following[:1].isupper() if _ABBREVIATION.fullmatch(word) else True
