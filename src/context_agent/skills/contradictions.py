"""Holding a skill to its linked files, and saying where they disagree."""

from collections.abc import Iterable

from ..core.criteria import Criterion, Verdict
from ..core.material import THE_REQUEST
from ..core.state import ProgramResult
from ..refine.program import ContextProgram

# It takes the place of `facts_supported`, which would fail all that only the skill says.
AGREES = Criterion(
    name="agrees_with_files",
    pass_when="The skill agrees with its linked files, which are the material",
    fail_when="The skill contradicts one of the files",
    required=True,
    must="be",
    against="sources",
)
_ONLY_CONTRADICTIONS = (
    "The skill and one of the files cannot both be followed, or both be true. Whatever the files "
    "do not speak of is no fault: it is exempt, and never unsupported"
)


def with_agreement(program: ContextProgram, *, is_judge_large: bool) -> ContextProgram:
    wording = _ONLY_CONTRADICTIONS if is_judge_large else AGREES.fail_when
    return program.with_criteria([AGREES.model_copy(update={"fail_when": wording})])


def without_agreement(program: ContextProgram) -> ContextProgram:
    """For a program that was saved from a skill with files, and is run on one with none."""
    others = [criterion for criterion in program.criteria if criterion.name != AGREES.name]
    return program.replace(criteria=others) if others and asks_for_agreement(program) else program


def asks_for_agreement(program: ContextProgram) -> bool:
    return any(criterion.name == AGREES.name for criterion in program.criteria)


def contradictions(result: ProgramResult) -> list[str]:
    """Those that the new text no longer has are named too: it may be the file that was wrong."""
    now = _found_in(result.verdicts)
    before = _found_in(result.history[0].verdicts) if result.history else []
    return now + [f"Before the change, {found}" for found in before if found not in now]


def _found_in(verdicts: Iterable[Verdict]) -> list[str]:
    claims = (claim for v in verdicts if v.criterion == AGREES.name for claim in v.claims)
    return [
        f'{passage.source} contradicts the skill: "{passage.text}", '
        f'where the skill has "{claim.place or claim.statement}"'
        for claim in claims
        if claim.status == "contradicted"
        for passage in claim.passages
        if passage.source != THE_REQUEST  # It is evidence too, but no file.
    ]
