"""The errors that a caller can act on. Their messages are written for people."""

from typing import ClassVar, Literal, Self

from .problems import Problem


class ContextAgentError(Exception):
    """The base of every error that this package raises on purpose.

    Its text is for a Python caller. The command and the page word its `problem` themselves.
    """

    def __init__(self, cause: object = "", *remedies: str) -> None:
        super().__init__(cause, *remedies)
        self.problem = Problem(str(cause), remedies)

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(problem.cause, *problem.remedies)

    def __str__(self) -> str:
        return str(self.problem)


class InputError(ContextAgentError, ValueError):
    """Something that the user gave cannot be used. The command exits 2."""


class RunPaused(ContextAgentError):
    """The run cannot go on for now, and can be resumed. The command exits 3."""

    stop_reason: ClassVar[Literal["fault", "budget", "interrupted", "diverged"]] = "fault"


class BudgetSpent(RunPaused):
    """The next model call does not fit the budget."""

    stop_reason = "budget"


class Interrupted(RunPaused):
    """The caller cancelled the run."""

    stop_reason = "interrupted"


class Diverged(RunPaused):
    """A resumed run asks something other than what its journal recorded."""

    stop_reason = "diverged"


class ModelFault(RunPaused):
    """The model failed in a way that retries did not fix."""


class Refused(ModelFault):
    """The model could not take this request, and may well take another."""


class ConnectionFault(RunPaused):
    """A connection would not start, hung or died."""


class StoreFault(RunPaused):
    """The store cannot be written."""


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs the '{extra}' extra: run `uv sync --extra {extra}` "
        f"or `pip install '.[{extra}]'` in the project's folder."
    )
