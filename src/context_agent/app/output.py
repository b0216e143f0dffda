"""Where a job's result goes. `--help` imports this module, so it imports nothing heavy."""

from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Self


class FailOn(StrEnum):
    any = "any"
    required = "required"


@dataclass(frozen=True)
class Output:
    """Where a result goes, and how much is said on the way. It is stored with its job."""

    output: Path | None = None
    in_place: bool = False
    diff: bool = False
    json: bool = False
    report: Path | None = None
    fail_on: FailOn | None = None
    quiet: bool = False
    verbose: bool = False

    def absolute(self) -> Self:
        """With paths that mean the same from any folder."""
        return replace(
            self,
            output=self.output and self.output.absolute(),
            report=self.report and self.report.absolute(),
        )

    def overridden_by(self, new: "Output") -> Self:
        """With what `new` sets. A new destination or format replaces the earlier one."""
        kept = self
        if new.output or new.in_place:
            kept = replace(kept, output=None, in_place=False)
        if new.json or new.diff:
            kept = replace(kept, json=False, diff=False)
        return replace(kept, **{name: value for name, value in asdict(new).items() if value})
