"""The check whose code stands in the program itself, and runs in a sandbox."""

import ast
import math
import warnings

from pydantic import Field, ValidationError, field_validator

from context_agent.checks.finding import Case, CodeCheck, Finding, as_finding, clip
from context_agent.checks.sandbox import run_in_sandbox

_ARGUMENTS = ("text", "reference", "sources")


class WrittenCheck(CodeCheck):
    """Calls the `check(text)` that its code defines. It can reach nothing, so it needs no consent.

    It may also take `(text, reference)` or `(text, reference, sources)`, and it returns a bool,
    `(bool, reason)` or a `Finding`.
    """

    code: str = Field(max_length=20_000)
    written_by: str = ""
    """The model that wrote it, if one did."""

    @field_validator("code")
    @classmethod
    def _defines_a_check(cls, code: str) -> str:
        _arguments(code)
        return code

    async def run(self, text: str, reference: str) -> Finding:
        return await self.evaluate(Case(text, reference))

    async def evaluate(self, case: Case) -> Finding:
        values = (case.text, case.input, dict(case.sources))[: _arguments(self.code)]
        answer = await run_in_sandbox(f"{self.code}\ncheck(*_arguments)", {"_arguments": values})
        found = as_finding(_unpacked(answer), "the code")
        # In the reason, so that it goes wherever the verdict does.
        origin = " (a model wrote this check)" if self.written_by else ""
        return found.model_copy(update={"reason": found.reason + origin})

    def describe(self) -> str:
        return "passes the check that is written in its code"


def _unpacked(answer: object) -> object:
    """A `Finding` leaves the sandbox as a dict."""
    try:
        found = Finding.model_validate(answer, strict=True)
    except ValidationError:
        return answer
    if not math.isfinite(found.distance):
        return answer
    distance = 0 if found.passed else abs(found.distance)
    return found.model_copy(update={"reason": clip(found.reason), "distance": distance})


def _arguments(code: str) -> int:
    """How many the check needs. The code is only parsed. Raises `ValueError`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as for "\d", which works.
            statements = ast.parse(code).body
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno} of the code is not Python: {error.msg}.") from None
    except (RecursionError, MemoryError):
        raise ValueError("the code is nested too deeply.") from None
    for statement in reversed(statements):
        if isinstance(statement, ast.FunctionDef) and statement.name == "check":
            given = statement.args
            names = [argument.arg for argument in (*given.posonlyargs, *given.args)]
            # A parameter with a default of its own, as in `limit=5`, is not ours to fill.
            needed = len(names) - len(given.defaults)
            while needed < len(names) and names[needed] in _ARGUMENTS[needed : needed + 1]:
                needed += 1
            if 1 <= needed <= len(_ARGUMENTS) and all(given.kw_defaults):
                return needed
    raise ValueError(
        "the code must define check(text), check(text, reference) or "
        "check(text, reference, sources)."
    )
