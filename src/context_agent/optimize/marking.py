"""What a row's answer must pass, and what the search keeps of its verdicts."""

from collections.abc import Callable

from ..checks import PythonCheck
from ..core.criteria import Candidate, Criterion
from ..core.optimization import RowAnswer
from ..core.program import with_unique_names
from ..engine.policy import Rubric
from .cases import Case
from .rollouts import called
from .spec import PromptSpec


def rubric_for(program: PromptSpec, case: Case, inputs: str) -> Rubric:
    """The judge never sees the candidate, which could otherwise tell it what to think."""
    own = _scored_by(program.scorer, program.pass_at, case) if program.scorer else case.criterion()
    return Rubric(
        criteria=tuple(with_unique_names([*([own] if own else []), *program.criteria])),
        request="\n\n".join(filter(None, (program.request, inputs))),
        reference=inputs if any(c.check or c.against for c in program.criteria) else "",
        instructions=program.evaluator_instructions,
    )


def row_answer(scored: Candidate) -> RowAnswer:
    """Right if it passes everything. No usable answer is the prompt's failure, not an outage."""
    if scored.defect:
        return RowAnswer(text=scored.text, status="FAIL", reason=scored.defect)
    failed = [v for v in scored.verdicts if v.status == "FAIL"]
    worst = failed or [v for v in scored.verdicts if v.status == "ERROR"] or scored.verdicts
    reasons = (f"{v.criterion}: " * (len(scored.verdicts) > 1) + v.reason for v in worst)
    return RowAnswer(text=scored.text, status=worst[0].status, reason="; ".join(reasons))


def _scored_by(scorer: Callable[..., object], pass_at: float, case: Case) -> Criterion:
    async def score(answer: str) -> tuple[bool, str]:
        match await called(scorer, case, answer):
            case int() | float() as points:
                return points >= pass_at, f"it scores {points:g}"
            case (int() | float() as points, str(feedback)):
                return points >= pass_at, f"it scores {points:g}: {feedback}"
            case other:
                raise TypeError(f"the scorer gave {other!r:.80}, not a score or (score, feedback)")

    return Criterion(name="score", check=PythonCheck(python=score), required=True)
