"""Deciding claims with an entailment model, which is shown the passages that code picks."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import regex

from ..checks.finding import Case
from ..checks.language import is_foreign
from ..core.claims import Claim, ClaimStatus, Odds, Passage
from ..core.material import ORIGINAL, Source
from .figures import figures_in, not_borne_out
from .no_facts import why_exempt
from .search import index_of
from .sentences import Sentence, sentences
from .worksheet import with_odd_figure

# Set on the `evaluation` rows of SummEdits.
SURELY_FOLLOWS = 0.98
SURELY_CONTRADICTS = 0.9
LEAST_SHARED = 0.5
"""Of a statement's words and figures. With fewer in the sources, they are not about it."""
PASSAGE_CHARACTERS = 900
NOT_THEIR_SUBJECT = "the verifier found no passage about it"

_WORD = regex.compile(r"\p{L}[\p{L}\p{N}]+")
_COMMON = regex.compile(
    """(?ix) an|the|and|or|but|so|as|at|by|for|from|in|of|on|to|with|am|is|are|was|were|be|been
    |being|has|have|had|do|does|did|will|it|its|he|him|his|she|her|they|them|their|we|us|our|you
    |your|my|me|this|that|these|those|which|who|also|please"""
)
_NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}{3}\p{L}*\b")
"""A capital inside a sentence. The model hardly tells one name from another."""
_ENOUGH_TO_TELL_A_LANGUAGE = regex.compile(r"(?:\b\p{Ll}+\b.*?){5}|[\p{L}--\p{Latin}]{4}", regex.V1)


@dataclass(frozen=True)
class Verifier:
    """It reads a case's `sources` as the evidence, and its `input` as a draft that may be kept."""

    odds: Callable[[str, str], Awaitable[Odds | None]]

    async def claims(self, case: Case) -> list[Claim]:
        """One for each sentence of the text."""
        return [await self._of(sentence, case) for sentence in sentences(case.text)]

    async def decide(self, statement: str, case: Case) -> Claim:
        """Code has the last word on figures and names, and the model on the rest."""
        index = index_of(tuple(Source(name=name, text=text) for name, text in case.sources.items()))
        words, figures = _telling_words(statement), figures_in(statement)
        found = index.covering(words, figures, PASSAGE_CHARACTERS)
        passages, premise = tuple(passage for _, passage in found), _premise(found)
        claim = Claim(statement=statement, passages=passages, decided_by="verifier")
        if odd := not_borne_out(statement, *case.sources.values()):
            return with_odd_figure(claim, odd[0])
        if _ENOUGH_TO_TELL_A_LANGUAGE.search(statement) and is_foreign(statement):
            return _as(claim, "undecided", "it is not in English, which the verifier needs")
        odds = await self.odds(premise, _unrounded(statement, premise)) if found else Odds(0, 0)
        if odds is None:
            return _as(claim, "undecided", "it is too long for the verifier")

        unknown = [word for word in words if not index.nearest(word, 1)]
        names = [name for name in _NAME.findall(statement) if name in unknown]
        if odds.follows >= SURELY_FOLLOWS:
            if strays := names or [f.written for f in not_borne_out(statement, premise)]:
                return _as(claim, "undecided", f'"{strays[0]}" is not in the passage')
            return _as(claim, "supported", "")
        # The model takes a passage on another subject for a contradiction.
        if not found or len(unknown) > (1 - LEAST_SHARED) * (len(words) + len(figures)):
            return _as(claim, "undecided", NOT_THEIR_SUBJECT)
        if odds.contradicts >= SURELY_CONTRADICTS:
            return _as(claim, "contradicted", "the passage says otherwise")
        if names:
            return _as(claim, "unsupported", f'no source has the name "{names[0]}"')
        return _as(claim, "undecided", "the verifier cannot tell whether the passage bears it out")

    async def _of(self, sentence: Sentence, case: Case) -> Claim:
        place = {"place": sentence.text, "start": sentence.start}
        if kind := why_exempt(sentence, case.text):
            line = Claim(statement=sentence.text, status="exempt", note=kind, decided_by="code")
            return line.model_copy(update=place)
        statement = _in_context(sentence, case.text)
        claim = await self.decide(statement, case)
        if case.input and (claim.status == "unsupported" or claim.note == NOT_THEIR_SUBJECT):
            kept = await self.decide(statement, Case(case.text, sources={ORIGINAL: case.input}))
            if kept.status == "supported":
                claim = _as(kept, "exempt", "the draft says so, and no source says otherwise")
        return claim.model_copy(update=place)


def foreign_part(case: Case) -> str | None:
    """The name of something in the case that is not in English."""
    parts = {"the text": case.text, **case.sources}
    return next((name for name, text in parts.items() if text.strip() and is_foreign(text)), None)


def _as(claim: Claim, status: ClaimStatus, note: str) -> Claim:
    return claim.model_copy(update={"status": status, "note": note})


def _telling_words(statement: str) -> list[str]:
    """Without the units and months, which are compared as parts of figures."""
    of_figures = _WORD.findall(" ".join(figure.written for figure in figures_in(statement)))
    words = dict.fromkeys(_WORD.findall(statement))
    return [word for word in words if word not in of_figures and not _COMMON.fullmatch(word)]


def _unrounded(statement: str, premise: str) -> str:
    """With each figure as the premise writes it. The model takes 6.1 for a denial of 6.12."""
    given = figures_in(premise)
    for figure in figures_in(statement):
        same = [other.written for other in given if figure.follows_from(other)]
        if same and figure.written not in same:
            alone = rf"(?<![\w.,-]){regex.escape(figure.written)}(?!\w|[.,-]\d)"
            statement = regex.sub(alone, same[0], statement)
    return statement


def _in_context(sentence: Sentence, text: str) -> str:
    """An item of a list says little without the "Stop taking:" above it."""
    ahead = text[text.rfind("\n", 0, sentence.start) + 1 : sentence.start]
    is_an_item = ahead.strip() and not regex.search(r"\p{L}", ahead)
    return _under(sentence.lead_in if is_an_item else "", sentence.text)


def _premise(found: Sequence[tuple[str, Passage]]) -> str:
    """Each heading stands once, before the first of its passages."""
    headings = ["", *(heading for heading, _ in found)]
    return " ".join(
        _under(heading if heading not in (last, passage.text) else "", passage.text)
        for last, (heading, passage) in zip(headings, found, strict=False)
    )


def _under(heading: str, words: str) -> str:
    heading = heading.strip("#*_: ")
    return " ".join((f"{heading}: {words}" if heading else words).split())
