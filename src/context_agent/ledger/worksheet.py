"""The lines of a ledger that a judge must account for, and code's audit of what it enters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from ..core.claims import Claim, ClaimStatus, Passage
from ..core.material import Source
from ..core.quotations import find_quotation
from .figures import Figure, in_its_place, not_borne_out, with_whole_figures
from .search import find_passage


class Entry(BaseModel):
    """What a judge says of one claim."""

    line: int
    status: Annotated[ClaimStatus, BeforeValidator(lambda said: str(said).strip().lower())]
    statement: str | None = None
    quotes: Annotated[
        list[str], BeforeValidator(lambda q: [q] if isinstance(q, str) else q or [])
    ] = []
    working: str | None = None
    note: str | None = None


@dataclass
class Worksheet:
    """For one criterion and one text. A line is settled once code has no objection to it."""

    text: str
    evidence: Sequence[Source]
    lines: Sequence[Claim]
    """Undecided."""
    rules: Collection[Claim] = ()
    """The lines that the judge may not call exempt."""
    _entered: dict[int, list[Claim]] = field(default_factory=dict)
    _settled: set[int] = field(default_factory=set)

    @property
    def open_lines(self) -> dict[int, Claim]:
        return {n: line for n, line in enumerate(self.lines, 1) if n not in self._settled}

    @property
    def claims(self) -> list[Claim]:
        unanswered = {"note": "the judge did not account for it"}
        return [
            claim
            for number, line in enumerate(self.lines, 1)
            for claim in self._entered.get(number) or [line.model_copy(update=unanswered)]
        ]

    def enter(self, entries: Sequence[Entry]) -> list[str]:
        """Take the judge's entries for the open lines, and return code's objections."""
        objections = []
        for number, line in self.open_lines.items():
            audit = self._of_the_text if line.of == "text" else self._of_the_source
            claims = [audit(line, entry) for entry in entries if entry.line == number]
            self._entered[number] = claims = claims + _figures_skipped(line, claims)
            faults = [claim.note for claim in claims if claim.decided_by == "code"]
            if not claims or any(claim.status == "undecided" for claim in claims):
                faults = faults or ["it is not accounted for"]
            objections += [f"line {number}: {fault}" for fault in faults]
            if not faults:
                self._settled.add(number)
        return objections

    def _of_the_text(self, line: Claim, entry: Entry) -> Claim:
        found = [find_passage(quote, self.evidence) for quote in entry.quotes]
        passages: tuple[Passage, ...] = tuple(dict.fromkeys(filter(None, found)))
        statement = entry.statement or line.statement
        claim = _entered(line, entry, "unsupported", statement=statement, passages=passages)
        if claim.status in ("supported", "contradicted") and not passages:
            return _overruled(claim, "unsupported", "no quoted passage stands in the source")
        given = [passage.text for passage in passages]
        if claim.status == "supported" and (
            odd := not_borne_out(statement, *given, entry.working or "")
        ):
            return with_odd_figure(claim, odd[0])
        return claim

    def _of_the_source(self, line: Claim, entry: Entry) -> Claim:
        found = filter(None, (find_quotation(quote, self.text) for quote in entry.quotes))
        places = [with_whole_figures(place, self.text) for place in found]
        where = {"place": places[0], "start": self.text.index(places[0])} if places else {}
        claim = _entered(line, entry, "missing", **where)
        if claim.status in ("supported", "contradicted") and not places:
            return _overruled(claim, "missing", "no quoted passage stands in the text")
        if claim.status == "exempt" and line in self.rules:
            return _overruled(claim, "missing", "it is a rule, and no passage is shown to keep it")
        if claim.status != "supported":
            return claim
        # A figure may be left out, but not replaced by another of its kind.
        given, kept = [passage.text for passage in line.passages], " ".join(places)
        lost = {figure.kind for figure in not_borne_out(line.statement, kept)} - {""}
        odd = [f for f in not_borne_out(kept, *given, entry.working or "") if f.kind in lost]
        return with_odd_figure(claim, odd[0]) if odd else claim


def with_odd_figure(claim: Claim, figure: Figure) -> Claim:
    """The claim, overruled because its passages do not bear out this figure."""
    if others := in_its_place(figure, [passage.text for passage in claim.passages]):
        note = f"the text has {figure.written}, and the source {' and '.join(others[:3])}"
        return _overruled(claim, "contradicted", note)
    return _overruled(claim, "unsupported", f"{figure.written} is not in the quoted passages")


def _entered(line: Claim, entry: Entry, absent: ClaimStatus, **found: object) -> Claim:
    status = absent if entry.status in ("unsupported", "missing") else entry.status
    note = " ".join(filter(None, (entry.note, entry.working)))
    return line.model_copy(update={"status": status, "note": note, **found})


def _overruled(claim: Claim, status: ClaimStatus, note: str) -> Claim:
    return claim.model_copy(update={"status": status, "note": note, "decided_by": "code"})


def _figures_skipped(line: Claim, claims: Sequence[Claim]) -> list[Claim]:
    """A judge that restates a sentence may leave out a wrong figure, or correct it unawares."""
    if line.of == "source" or not claims or any(claim.fails for claim in claims):
        return []
    skipped = not_borne_out(line.statement, *(claim.statement for claim in claims))
    passages = tuple(dict.fromkeys(passage for claim in claims for passage in claim.passages))
    odd = [f for f in skipped if not_borne_out(f.written, *(p.text for p in passages))]
    return [with_odd_figure(line.model_copy(update={"passages": passages}), f) for f in odd[:1]]
