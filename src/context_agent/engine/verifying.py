"""The verifier's part in a run: in place of a small judge, or as a second opinion on a large one.

Whether it was used is journalled with what it found, so a resumed run replays the same whatever
is installed by then.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from .._support.frozen import Frozen
from ..checks.finding import Case
from ..core.claims import FACTS, Claim
from ..core.criteria import Criterion, Verdict
from ..core.material import THE_REQUEST, by_name
from ..events import Loading
from ..ledger.lines import with_claims
from ..ledger.verifier import Verifier, foreign_part
from ..models import entailment
from .policy import Rubric
from .run import Run

CAN_ERR = (
    "The facts were checked by the verifier, a small model that can miss a changed word. Where it "
    "matters, read each claim beside its passage."
)
_MOST_NAMED = 3


class Verified(Frozen):
    claims: tuple[Claim, ...] | None = None
    """`None` if the verifier was not used."""
    why_not: str = ""
    """For a user who could expect that it was."""


def is_for_the_verifier(criterion: Criterion) -> bool:
    """It cannot read a criterion's wording, so it takes only the one whose meaning is known."""
    return criterion.name == FACTS and criterion.against == "sources" and not criterion.covers


async def in_place_of_the_judge(run: Run, key: str, rubric: Rubric, text: str) -> Verdict | str:
    """The verdict on the facts. If they are left to the judge: why, where that needs saying."""
    is_wanted = run.models.verifier is not False and entailment.installed()
    case = _case(rubric, text)
    found = await _recorded(run, key, rubric, case, "", is_wanted, lambda v: v.claims(case))
    if found.claims is None:
        return found.why_not
    supported = sum(claim.status == "supported" for claim in found.claims)
    reason = f"the verifier found a passage for each claim ({supported})"
    passed = Verdict(
        criterion=FACTS,
        status="PASS",
        basis="asserted",
        reason=reason if supported else "no line of the text needs evidence",
    )
    verdict = with_claims(passed, found.claims)
    if verdict.status == "ERROR":  # A resume with a stronger judge may then decide it.
        run.mark_unusable(key)
    return verdict if verdict.status == "FAIL" else with_warning(verdict, CAN_ERR)


async def with_second_opinion(
    run: Run, key: str, rubric: Rubric, text: str, verdict: Verdict
) -> Verdict:
    """The judge's verdict stands. Each claim that it decided gets the verifier's view beside it."""
    case = _case(rubric, text)
    asked = list(dict.fromkeys(claim.statement for claim in verdict.claims if _is_open(claim)))

    async def opinions(verifier: Verifier) -> list[Claim]:
        return [await verifier.decide(statement, case) for statement in asked]

    is_wanted = bool(run.models.verifier)
    found = await _recorded(run, key, rubric, case, "\n".join(asked), is_wanted, opinions)
    views = {view.statement: view for view in found.claims or ()}
    claims = tuple(
        _beside(claim, views[claim.statement]) if views and _is_open(claim) else claim
        for claim in verdict.claims
    )
    verdict = verdict.model_copy(update={"claims": claims})
    return with_warning(verdict, found.why_not or _summary(claims))


def with_warning(verdict: Verdict, warning: str) -> Verdict:
    return verdict.model_copy(update={"warning": f"{warning} {verdict.warning}".strip()})


async def _recorded(
    run: Run,
    key: str,
    rubric: Rubric,
    case: Case,
    asked: str,
    is_wanted: bool,
    work: Callable[[Verifier], Awaitable[list[Claim]]],
) -> Verified:
    async def produce() -> Verified:
        if not is_wanted:
            return Verified()
        if rubric.is_code:
            return Verified(why_not="The verifier was not used: it reads prose, and this is code.")
        # A request in another language is seldom the evidence, and may ask for an English text.
        documents = {name: text for name, text in case.sources.items() if name != THE_REQUEST}
        if part := foreign_part(replace(case, sources=documents)):
            why = f"The verifier was not used: it knows only English, and {part} is not in English."
            return Verified(why_not=why)
        with run.pausing():
            await entailment.load(lambda message: run.emit(Loading(message=message)))
            return Verified(claims=tuple(await work(Verifier(entailment.odds))))
        assert run.pause is not None
        raise run.pause

    return await run.record(key, case.text + asked, Verified, produce)


def _case(rubric: Rubric, text: str) -> Case:
    """Only a run that must keep its draft's meaning may keep facts that no source has."""
    keeps_a_draft = any(criterion.against == "draft" for criterion in rubric.criteria)
    draft = rubric.reference if keeps_a_draft and rubric.reference_is_draft else ""
    return Case(text, draft, by_name(rubric.evidence))


def _is_open(claim: Claim) -> bool:
    """One that is recalled from an earlier cycle has its second opinion already."""
    is_decided = claim.status == "supported" or claim.fails
    return is_decided and claim.decided_by == "judge" and claim.second_opinion is None


def _beside(claim: Claim, view: Claim) -> Claim:
    claim = claim.model_copy(update={"second_opinion": view.status})
    if not claim.is_disputed:
        return claim
    passage = "".join(f' by "{passage.text}"' for passage in view.passages[:1])
    why = f": {view.note}" if view.status == "unsupported" else passage
    note = f"{claim.note.rstrip('.')}. " if claim.note else ""
    note += f"The verifier disagrees, and finds it {view.status}{why}"
    return claim.model_copy(update={"note": note})


def _summary(claims: tuple[Claim, ...]) -> str:
    views = [claim.second_opinion for claim in claims if claim.second_opinion]
    if not views:
        return ""
    disputed = [f'"{claim.statement}"' for claim in claims if claim.is_disputed]
    unsure = views.count("undecided")
    named = ", ".join(disputed[:_MOST_NAMED]) + ", …" * (len(disputed) > _MOST_NAMED)
    return (
        f"Second opinion on the judge's claims: the verifier agrees with "
        f"{len(views) - len(disputed) - unsure}, cannot tell for {unsure}, and disagrees with "
        f"{len(disputed)}{f': {named}' if disputed else '.'}"
    )
