"""A text beside its sources: which claims belong to each sentence, and where their passages are."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.claims import Claim, Passage
from ..core.material import ORIGINAL, THE_INPUT, Source
from ..core.state import ProgramResult
from .stretches import Stretch, cut

_WORST_FIRST = "contradicted", "unsupported", "missing", "undecided", "supported", "exempt"
_WORD = re.compile(r"\w+")
_Span = tuple[int, int]


@dataclass
class Line:
    """What a reader can choose: a sentence of the text, or an item that has no place in it."""

    number: int
    span: _Span | None
    claims: list[tuple[str, Claim]] = field(default_factory=list)
    """Each with the name of its criterion."""

    @property
    def worst(self) -> Claim:
        return min((c for _, c in self.claims), key=lambda c: _WORST_FIRST.index(c.status))

    @property
    def shown(self) -> list[tuple[str, Claim]]:
        """Of a sentence that fails, only what is wrong: its sound parts would distract."""
        return [(name, c) for name, c in self.claims if c.fails] or self.claims


class Document(NamedTuple):
    name: str
    stretches: list[Stretch[Line]]


class SideBySide(NamedTuple):
    text: list[Stretch[Line]]
    lines: list[Line]
    """Those that are not in the text, and then the sentences in order."""
    documents: list[Document]


def side_by_side(result: ProgramResult) -> SideBySide | None:
    """`None` if no verdict has a claim."""
    if not (lines := _lines(result)):
        return None
    text = cut(result.best_output, [(*line.span, line) for line in lines if line.span])
    return SideBySide(list(text), lines, _documents(result, lines))


def _lines(result: ProgramResult) -> list[Line]:
    claims = [(verdict.criterion, c) for verdict in result.verdicts for c in verdict.claims]
    lines: list[Line] = []
    line_at: dict[int, Line] = {}
    # The text's own claims mark out its sentences. A source's item joins those that it touches.
    for name, claim in sorted(claims, key=lambda pair: (pair[1].of != "text", not pair[1].fails)):
        span = _place(claim, result.best_output)
        indexes = range(*span) if span else ()
        touched = {line_at[n].number: line_at[n] for n in indexes if n in line_at}
        if not touched:
            lines.append(line := Line(len(lines), span))
            line_at |= dict.fromkeys(indexes, line)
            touched = {line.number: line}
        for line in touched.values():
            line.claims.append((name, claim))
    return sorted(lines, key=lambda line: line.span or (-1, -1))


def _place(claim: Claim, text: str) -> _Span | None:
    if not claim.place:
        return None
    is_there = claim.start is not None and text.startswith(claim.place, claim.start)
    start = (claim.start or 0) if is_there else text.find(claim.place)
    return (start, start + len(claim.place)) if start >= 0 else None


def _documents(result: ProgramResult, lines: list[Line]) -> list[Document]:
    """The user's sources and material, and whatever else a claim cites."""
    material = [source for source in result.given if source.name == THE_INPUT]
    original = result.draft or "".join(source.text for source in material)
    calls = (Source(name=str(call), text=call.result) for call in result.tool_calls)
    known = [*result.sources, *result.given, Source(name=ORIGINAL, text=original), *calls]
    spans: dict[Source, list[tuple[int, int, Line]]] = defaultdict(list)
    for line in lines:
        for _, claim in line.shown:
            for passage in claim.passages:
                source = _source_of(passage, known)
                spans[source].append((*_occurrence(passage, source.text, claim), line))
    return [
        Document(source.name, list(cut(source.text, spans[source])))
        for source in dict.fromkeys([*result.sources, *material, *spans])
    ]


def _source_of(passage: Passage, known: list[Source]) -> Source:
    """Names can repeat. A run that was killed has not kept all that it read."""
    having = (s for s in known if s.name == passage.source and passage.text in s.text)
    return next(having, None) or Source(name=f"{passage.source} (an excerpt)", text=passage.text)


def _occurrence(passage: Passage, text: str, claim: Claim) -> _Span:
    """Words such as "twice daily" may stand in many lines. Take the one most like the claim."""
    words = set(_WORD.findall(claim.statement.casefold()))

    def likeness(found: re.Match[str]) -> int:
        before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + 200].partition("\n")[0]
        return len(words.intersection(_WORD.findall(f"{before} {after}".casefold())))

    return max(re.finditer(re.escape(passage.text), text), key=likeness).span()
