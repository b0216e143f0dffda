"""The required criteria that hold a text to its draft and to its sources."""

import re
from collections.abc import Sequence
from typing import TypeVar

from ..core.claims import FACTS
from ..core.criteria import Criterion
from ..core.material import Source
from ..core.program import Program
from ..models.profile import LARGE, Profile

ProgramT = TypeVar("ProgramT", bound=Program)

# A small judge fails every text on "every fact" or "everything", and guesses at a long wording.
KEEPS_MEANING = Criterion(
    name="keeps_meaning",
    pass_when="The text keeps the facts and rules of the original, apart from requested changes",
    fail_when="The text drops or changes a fact or rule of the original",
    required=True,
    must="be",
    against="draft",
)
FACTS_SUPPORTED = Criterion(
    name=FACTS,
    pass_when="The text agrees with the material",
    fail_when="The text contradicts the material, or adds a fact that is not there",
    required=True,
    must="be",
    against="sources",
)
# Held to those words, a large writer leaves out all that an expert would add.
_ONLY_ASKED_CHANGES = (
    "The text drops or changes a fact or rule of the original, where neither the request nor a "
    "source gives reason to. What it adds, clarifies or improves as asked is no fault"
)
_NO_FACT_OF_ITS_OWN = (
    "The text contradicts the material, or states a fact about this case that does not follow "
    "from it. Sound general knowledge and advice are no fault"
)
# A draft's source may be a style guide, which bears out none of the draft's own facts.
_NO_FACT_AGAINST_THEM = (
    "The text contradicts the material, or states a fact that the material would have if it were "
    "true and does not. Facts on matters that the material does not record, sound general "
    "knowledge and advice are no fault"
)
_ASKS_FOR_ALL = re.compile(
    r"\b(?:(?:list|mention|includ|nam|cover|giv|stat|explain|describ|show)\w* "
    r"(?:every|each|all)\b[^.;:\n]*|leaves? (?:nothing out|out nothing)|omits? nothing)",
    re.IGNORECASE,
)


def keeps_meaning(judge: Profile) -> Criterion:
    return _worded(KEEPS_MEANING, _ONLY_ASKED_CHANGES, judge)


def facts_supported(judge: Profile, *, is_for_a_draft: bool) -> Criterion:
    wording = _NO_FACT_AGAINST_THEM if is_for_a_draft else _NO_FACT_OF_ITS_OWN
    return _worded(FACTS_SUPPORTED, wording, judge)


def given_more(
    program: ProgramT, sources: Sequence[str | Source], connections: Sequence[str]
) -> ProgramT:
    """The program with more to draw on, and held to these sources if they are its first.

    One that names sources itself has the criteria that its author chose for them.
    """
    is_held = program.sources or any(
        c.against == "sources" and not c.covers for c in program.criteria
    )
    if sources and not is_held:
        is_for_a_draft = any(criterion.against == "draft" for criterion in program.criteria)
        is_for_a_draft &= program.max_cycles > 0
        program = program.with_criteria([facts_supported(LARGE, is_for_a_draft=is_for_a_draft)])
    return program.with_more(sources, connections)


def covering(criterion: Criterion) -> Criterion:
    """A user's criterion such as "Lists every medicine" is decided item by item."""
    if criterion.check or criterion.against or not _ASKS_FOR_ALL.search(criterion.pass_when):
        return criterion
    return criterion.model_copy(update={"against": "sources", "covers": criterion.pass_when})


def _worded(criterion: Criterion, fail_when: str, judge: Profile) -> Criterion:
    return (
        criterion.model_copy(update={"fail_when": fail_when}) if judge.keeps_a_ledger else criterion
    )
