"""How a job ended, as the number with which the command exits."""

from enum import IntEnum
from typing import TYPE_CHECKING

from .._support.errors import InputError
from .output import FailOn

if TYPE_CHECKING:  # `--help` imports this module.
    from ..core.state import ProgramResult


class ExitCode(IntEnum):
    """Of several outcomes, the highest code is the one to report."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    UNFINISHED = 3
    INTERRUPTED = 130

    @classmethod
    def of_error(cls, error: Exception) -> "ExitCode":
        return cls.BAD_INPUT if isinstance(error, InputError) else cls.UNFINISHED

    @classmethod
    def of_outcome(
        cls, stop_reason: str = "", *, unfinished: bool = False, failed: bool = False
    ) -> "ExitCode":
        if stop_reason == "interrupted":
            return cls.INTERRUPTED
        if unfinished:
            return cls.UNFINISHED
        return cls.FAILED if failed else cls.PASSED

    @classmethod
    def of_result(cls, result: "ProgramResult", fail_on: FailOn | None) -> "ExitCode":
        from ..core.state import why_undecided

        counted = {c.name for c in result.criteria if c.required or fail_on != FailOn.required}
        return cls.of_outcome(
            result.stop_reason,
            unfinished=bool(result.error or why_undecided(result)),
            failed=any(v.status == "FAIL" and v.criterion in counted for v in result.verdicts),
        )
