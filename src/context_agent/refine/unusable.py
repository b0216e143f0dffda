"""Saying so when a run fell short because the writer's answers could not be used."""

from .._support.problems import Problem
from ..core.failures import wrote_nothing_usable
from ..core.state import ProgramResult
from ..models.declining import REFUSED
from ..models.replies import CUT_OFF, FILTERED, is_no_answer


def with_unusable_answers(result: ProgramResult) -> ProgramResult:
    """They are the reason for stopping if there was no other answer, and else a note."""
    if result.stop_reason not in ("stalled", "max_cycles"):
        return result
    written = (candidate for cycle in result.history for candidate in cycle.candidates)
    defects = [candidate.defect for candidate in written if candidate.defect]
    # Edits that do not apply to a draft are a try that failed, like any other.
    if not (defects := [d for d in defects if is_no_answer(d) or not result.best_output]):
        return result
    # Refusals differ only in their words, so one is enough.
    named = "; ".join({defect.partition(' ("')[0]: defect for defect in defects}.values())
    if not wrote_nothing_usable(result.history):
        note = f"{len(defects)} of the writer's answers could not be used: {named}."
        return result.model_copy(update={"notes": (*result.notes, note)})
    remedies = ["Raise {max_output_tokens}."] * (CUT_OFF in defects)
    remedies += ["Reword the request."] * (REFUSED in named or FILTERED in defects)
    problem = Problem(
        f"The model gave no usable text: {named}.", (*remedies, "Try another {model}.")
    )
    return result.model_copy(update={"stop_reason": "unusable"}).with_problem(problem)
