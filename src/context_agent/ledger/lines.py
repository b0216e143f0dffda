"""What a ledger must account for, what code settles alone, and what the claims add up to."""

from collections import Counter
from collections.abc import Sequence

from ..core.claims import Claim, Passage
from ..core.criteria import Verdict
from ..core.material import ORIGINAL, Source
from .figures import in_its_place, not_borne_out
from .search import index_of
from .sentences import sentences
from .worksheet import with_odd_figure


def lines_of_the_text(text: str, is_code: bool) -> list[Claim]:
    return [Claim(statement=s.text, place=s.text, start=s.start) for s in sentences(text, is_code)]


def lines_of_the_draft(draft: str, text: str, is_code: bool) -> list[Claim]:
    """The draft's sentences that the text does not have word for word."""
    kept = Counter(tuple(sentence.text.split()) for sentence in sentences(text, is_code))
    lines = []
    for sentence in sentences(draft, is_code):
        kept[words := tuple(sentence.text.split())] -= 1
        if kept[words] < 0:
            passage = Passage(source=ORIGINAL, text=sentence.text)
            lines.append(Claim(of="source", statement=sentence.text, passages=(passage,)))
    return lines


def by_code(line: Claim, evidence: tuple[Source, ...]) -> Claim:
    """A sentence beside its nearest passage. Only a figure that no source has can settle it."""
    nearest = index_of(evidence).nearest(line.statement, 1)
    claim = line.model_copy(update={"passages": tuple(nearest), "decided_by": "code"})
    for figure in not_borne_out(line.statement, *(source.text for source in evidence)):
        if in_its_place(figure, [passage.text for passage in nearest]):
            return with_odd_figure(claim, figure)
    return claim


def with_claims(verdict: Verdict, claims: Sequence[Claim]) -> Verdict:
    """A pass stands only if every claim does. A failing claim fails it, whatever was said."""
    in_order = tuple(
        sorted(claims, key=lambda claim: claim.start or 0 if claim.of == "text" else 0)
    )
    failing = [claim for claim in in_order if claim.fails]
    undecided = [claim for claim in in_order if claim.status == "undecided"]
    changes: dict[str, object] = {"claims": in_order}
    if failing:
        changes |= {"status": "FAIL", "reason": _counted(failing), "distance": len(failing)}
        basis = "checked" if any(claim.decided_by == "code" for claim in failing) else "asserted"
        changes |= {"quote": failing[0].place, "basis": basis}
    elif verdict.status == "PASS" and undecided:
        changes |= {"status": "ERROR", "reason": _counted(undecided), "basis": "asserted"}
    elif verdict.status == "PASS" and any(claim.status == "supported" for claim in claims):
        changes["basis"] = "quoted"
    elif verdict.status == "FAIL":
        changes["distance"] = max(len(verdict.repairs), 1)
    return verdict.model_copy(update=changes)


def _counted(claims: Sequence[Claim]) -> str:
    more = f" And {len(claims) - 1} more." if claims[1:] else ""
    return f"{claims[0]}{more}"
