"""The program that goes on from an earlier run's best text, with the user's feedback."""

from ..refine.program import ContextProgram
from .build_program import users_criterion
from .guards import KEEPS_MEANING


def with_feedback(program: ContextProgram, feedback: str) -> ContextProgram:
    """A copy that requires the feedback, and guards against losing the rest on the way."""
    guard = [] if any(criterion.against for criterion in program.criteria) else [KEEPS_MEANING]
    # It joins the request too, so that the judge counts the change among those that were asked for.
    request = f"{program.request or program.generator_instructions}\n\nThen: {feedback}".strip()
    revised = program.replace(request=request, max_cycles=program.max_cycles or 3)
    return revised.with_criteria([*guard, users_criterion(feedback)])
