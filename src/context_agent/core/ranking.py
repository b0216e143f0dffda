"""Who wins: pure comparisons of scored candidates."""

from collections.abc import Sequence, Set

from .claims import Claim
from .criteria import Candidate, Verdict


def beats(challenger: Candidate, incumbent: Candidate, required: Set[str]) -> bool:
    """An ERROR counts for the incumbent and against the challenger, so an outage moves nothing."""
    won, held = challenger.names("PASS"), incumbent.names("PASS", "ERROR")
    return held & required <= won and _rank(won, required) > _rank(held, required)


def winner(
    incumbent: Candidate | None,
    challengers: Sequence[Candidate],
    required: Set[str],
    *,
    has_draft: bool,
) -> Candidate | None:
    """The candidate to keep: the one with the most passes, and with the same ones, the nearest.

    Among equals the incumbent stays, then the earliest challenger.
    """
    usable = [c for c in challengers if c.text.strip() and not c.defect]
    as_scored = {}
    if incumbent is not None:
        excused = [_with_doubt_excused(c, incumbent) for c in usable]
        as_scored, usable = dict(zip(map(id, excused), usable, strict=True)), excused
        usable = [c for c in usable if _may_replace(c, required, has_draft)]
    best = max(
        (c for c in usable if incumbent is None or beats(c, incumbent, required)),
        key=lambda c: (_rank(c.names("PASS"), required), -len(c.names("ERROR"))),
        default=incumbent,
    )
    for other in usable:
        if best and _is_as_good(other, best) and _is_nearer(other, best, required):
            best = other
    return as_scored.get(id(best), best)


def nearest_miss(
    start: Candidate, challengers: Sequence[Candidate], required: Set[str]
) -> Candidate:
    """The candidate to build on: one that ties with `start` and is nearer on a failed check."""
    for challenger in challengers:
        if _is_nearer(challenger, start, required):
            start = challenger
    return start


def lost_passes(before: Candidate | None, after: Candidate | None) -> tuple[str, ...]:
    return tuple(sorted(before.names("PASS") - after.names("PASS"))) if before and after else ()


def _with_doubt_excused(challenger: Candidate, incumbent: Candidate) -> Candidate:
    """For ranking only, the verifier's doubt is a pass if the incumbent has as many open claims.

    It doubts some claim of most texts. Taken for an outage, that would keep every first text.
    """
    open_before = {v.criterion: len(_open_claims(v)) for v in incumbent.verdicts}

    def excused(verdict: Verdict) -> Verdict:
        doubts = _open_claims(verdict) if verdict.status == "ERROR" else []
        is_no_worse = 0 < len(doubts) <= open_before.get(verdict.criterion, 0)
        if is_no_worse and all(claim.decided_by == "verifier" for claim in doubts):
            return verdict.model_copy(update={"status": "PASS"})
        return verdict

    return challenger.model_copy(update={"verdicts": tuple(map(excused, challenger.verdicts))})


def _open_claims(verdict: Verdict) -> list[Claim]:
    return [claim for claim in verdict.claims if claim.fails or claim.status == "undecided"]


def _may_replace(challenger: Candidate, required: Set[str], has_draft: bool) -> bool:
    doubtful = has_draft and challenger.names("ERROR") & required
    return not challenger.unfinished and not doubtful


def _is_as_good(challenger: Candidate, other: Candidate) -> bool:
    """On each criterion, however the ERRORs of either would have fallen."""
    return other.names("PASS", "ERROR") <= challenger.names("PASS") and not challenger.names(
        "ERROR"
    )


def _rank(passed: Set[str], required: Set[str]) -> tuple[int, int]:
    return len(passed & required), len(passed)


def _is_nearer(challenger: Candidate, other: Candidate, required: Set[str]) -> bool:
    won, held = challenger.names("PASS"), other.names("PASS")
    if not (held & required <= won and _rank(won, required) == _rank(held, required)):
        return False
    # Distances come in each check's own unit, so they are compared one by one and never summed.
    before = {v.criterion: v.distance for v in other.verdicts if v.status == "FAIL"}
    gains = [
        before[v.criterion] - v.distance
        for v in challenger.verdicts
        if v.status == "FAIL" and v.criterion in before
    ]
    return any(gain > 0 for gain in gains) and all(gain >= 0 for gain in gains)
