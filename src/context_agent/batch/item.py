"""The result for one input of a batch."""

from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field, field_validator

from .._support import keys
from .._support.frozen import Frozen
from .._support.problems import Naming, Problem
from ..core.criteria import Status, Verdict
from ..core.state import ProgramResult, Usage, why_undecided


def storable(problem: Problem) -> Problem:
    """The problem without keys."""
    return Problem(keys.redact(problem.cause), tuple(map(keys.redact, problem.remedies)))


class Item(Frozen):
    name: str
    status: Literal["PASS", "FAIL", "ERROR", "UNFINISHED"] = "UNFINISHED"
    error: str | None = None
    problem: Problem | None = Field(default=None, exclude=True)
    """`error` as data, for a front to word in its own terms."""
    left_out: str = ""
    """What of a document could not be read, and so was not scored."""
    before: dict[str, Status] = {}  # noqa: RUF012
    """How the input did on each criterion, if it is a draft."""
    verdicts: tuple[Verdict, ...] = ()
    usage: Usage = Usage()
    run_id: str | None = None
    """A hash of the program and the text, so a change in either gives another run."""
    output: str | None = None
    """The file that its best text was written to."""
    rewritten_id: str | None = None
    """The `run_id` that the file would get now that its best text has replaced it."""

    @field_validator("error")
    @classmethod
    def _can_be_stored(cls, error: str | None) -> str | None:
        """It may name a file whose name is not UTF-8."""
        return error and error.encode(errors="replace").decode()

    @classmethod
    def of(cls, name: str, result: ProgramResult) -> Self:
        """The item for a run that finished."""
        draft = result.history[0].verdicts if result.draft and result.history else ()
        problem = why_undecided(result)
        return cls(
            name=name,
            status="ERROR" if problem else "PASS" if result.passed else "FAIL",
            error=str(problem) if problem else None,
            problem=problem,
            before={verdict.criterion: verdict.status for verdict in draft},
            verdicts=result.verdicts,
            usage=result.usage,
            run_id=result.run_id,
        )

    @property
    def is_scored(self) -> bool:
        return self.status in ("PASS", "FAIL")

    @property
    def score(self) -> int:
        return sum(verdict.status == "PASS" for verdict in self.verdicts)

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status == "FAIL"]

    def with_problem(
        self, problem: Problem, status: Literal["ERROR", "UNFINISHED"] = "ERROR"
    ) -> Self:
        """A copy that has no result, because of this problem."""
        problem = storable(problem)
        return self.model_copy(update={"status": status, "error": str(problem), "problem": problem})

    def worded(self, name: Naming, otherwise: str = "") -> Self:
        """A copy whose `error` names settings as this front does."""
        error = self.problem.worded(name, otherwise) if self.problem else self.error
        return self.model_copy(update={"error": error})

    def counting(self, criteria: Collection[str]) -> Self:
        """A copy that fails only if one of these criteria does."""
        if self.status != "FAIL" or any(v.criterion in criteria for v in self.failures):
            return self
        return self.model_copy(update={"status": "PASS"})
