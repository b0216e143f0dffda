"""What a check answers, and what every check has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import ClassVar, Self

from context_agent._support.errors import ContextAgentError
from context_agent._support.frozen import Frozen

MAX_REASON = 2000
MAX_ERRORS = 1000
_ERRORS_SHOWN = 10


@dataclass(frozen=True)
class Case:
    """All that a check, the judge or the verifier is given to decide about one text."""

    text: str
    input: str = ""
    """The draft or the material that the run was given."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The text of each source and tool result, by its name."""
    is_code: bool = False


class Finding(Frozen):
    """What a check found in one text."""

    passed: bool
    reason: str
    distance: float = 0
    """How far off a failing text is, in the check's own unit, such as words or errors."""
    mendable: bool = True
    """False when the reference had this fault already, and no edit can mend it."""


class CheckError(ContextAgentError):
    """The check could not decide."""


class CodeCheck(Frozen):
    """A question about a text that code decides. Its fields are its form in a program file."""

    runs_code: ClassVar[bool] = False
    """Whether it runs something of the user's, and so needs their consent."""

    def for_input(self, path: PurePath) -> Self:
        """The check for one run, given its input's path, which may be empty."""
        return self

    async def evaluate(self, case: Case) -> Finding:
        """How a run asks. Only a check that looks at the sources needs more than `run`."""
        return await self.run(case.text, case.input)

    @abstractmethod
    async def run(self, text: str, reference: str) -> Finding:
        """Decide, or raise `CheckError`."""

    @abstractmethod
    def describe(self) -> str:
        """What a passing text does, such as "has at most 120 words"."""


def clip(text: str, limit: int = MAX_REASON) -> str:
    """Keep both ends: tools put the first error at the top and the summary at the bottom."""
    if len(text) <= limit:
        return text
    tail = limit // 4
    return f"{text[: limit - tail - 3]} … {text[-tail:]}"


def as_finding(answer: object, function: str) -> Finding:
    """What a function returned, as a finding. Raises `CheckError`."""
    match answer:
        case Finding():
            return answer
        case bool(passed):
            reason = f"{function} returned {passed}"
        case (bool(passed), str(reason)):
            pass
        case _:
            raise CheckError(
                f"{function} returned {clip(repr(answer), 80)}. "
                "Return a bool, (bool, reason) or a Finding."
            )
    return Finding(passed=passed, reason=clip(reason), distance=0 if passed else 1)


def unparsed(problem: str) -> Finding:
    # Further off than any text that parses, so that mending the syntax counts as coming nearer.
    return Finding(passed=False, reason=clip(f"cannot be parsed: {problem}"), distance=MAX_ERRORS)


def from_errors(errors: list[str], if_none: str) -> Finding:
    if not errors:
        return Finding(passed=True, reason=if_none)
    shown = [clip(error, 300) for error in errors[:_ERRORS_SHOWN]]
    if hidden := len(errors) - len(shown):
        shown.append(f"and {hidden} more")
    return Finding(passed=False, reason="\n".join(shown), distance=min(len(errors), MAX_ERRORS))
