"""A batch command as data. It is stored with its batch, so that resuming needs no flags."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from ..._support.errors import InputError, Interrupted
from ..._support.frozen import Frozen
from ...batch.coordinator import Batch
from ...batch.inputs import absolute
from ...batch.planning import Plan
from ...batch.reports import check_report, is_report, pages_of
from ...batch.request import BatchRequest
from ...batch.result import BatchResult
from ...cli.batch_display import BatchDisplay, planned, summary
from ...cli.screen import can_ask, put, say
from ...files.writing import check_writable
from ..output import FailOn, Output
from ..program_files import load_program, program_text, save_program
from ..session import COMMAND, Session

LARGE = 200
"""The calls from which a batch asks first."""


class BatchJob(Frozen):
    kind: Literal["batch"] = "batch"
    order: BatchRequest
    output: Output = Output()
    """Its `output` is the folder."""
    reports: Sequence[Path] = ()
    min_pass_rate: float = 1
    save_program: Path | None = None

    def perform(
        self, session: Session, *, fresh: bool = False, dry_run: bool = False, asks: bool = True
    ) -> int:
        """Returns the exit code."""
        display = BatchDisplay(quiet=self.output.quiet)
        batch = Batch(
            session.agent,
            self._order(fresh),
            run_id=session.run_id if session.resumes else None,
            watcher=display,
            consent=display.confirm,
            approve=partial(self._approves, display, dry_run, asks),
            notes={COMMAND: session.command_for(self)},
        )
        self._check_files(batch)
        session.run_id = display.run_id = batch.id
        try:
            with display:
                asyncio.run(batch.run())
        except KeyboardInterrupt:
            if batch.result is None:
                raise
        result = batch.result
        assert result
        if result.stop_reason in ("interrupted", "completed") and not display.was_approved:
            if session.store:
                self._say(f"Run it as it stands with: {session.command_line('resume')}")
            if not result.error:
                return 0 if dry_run else 130
        return self._deliver(result, session)

    @property
    def _reports(self) -> list[Path]:
        return [absolute(path) for path in (*self.reports, self.output.report) if path]

    def _order(self, fresh: bool) -> BatchRequest:
        flags = self.output
        if flags.diff:
            raise InputError("A batch takes no --diff. An .html --report shows each item's.")
        own = [*self._reports, *map(pages_of, self._reports), self.save_program]
        changes = {
            "output_dir": flags.output and absolute(flags.output),
            "in_place": flags.in_place,
            "fail_on": (flags.fail_on or FailOn.any).value,
            "fresh": fresh,
            "left_out": [absolute(path) for path in (*self.order.left_out, *own) if path],
        }
        return self.order.model_copy(update=changes)

    def _check_files(self, batch: Batch) -> None:
        """A report among the inputs must be an earlier report, and no input."""
        for path in self._reports:
            check_report(path)
        if self.save_program:
            check_writable(self.save_program)
        at_risk = {p.resolve() for p in self._reports if p.is_file() and not is_report(p)}
        if (saved := self.save_program) and saved.is_file() and not _is_program(saved):
            at_risk.add(saved.resolve())
        for file in replace(batch.inputs, left_out=()).files() if at_risk else ():
            if Path(os.path.realpath(file.path)) in at_risk:
                raise InputError(f"{file.path} is an input, and would be overwritten.")

    def _approves(self, display: BatchDisplay, dry_run: bool, asks: bool, plan: Plan) -> bool:
        if self.save_program:
            save_program(plan.program, self.save_program)
        if dry_run:
            as_json = plan.program.model_dump_json(indent=2, exclude_defaults=True)
            put(as_json if self.output.json else program_text(plan.program))
        described = planned(display.run_id, plan)
        calls = plan.estimate.calls if plan.estimate else plan.to_do
        if asks and not dry_run and calls >= LARGE and can_ask():
            with suppress(Interrupted):
                display.was_approved = display.confirm(described)
        else:
            self._say(described)
            display.was_approved = not dry_run
        return display.was_approved

    def _deliver(self, result: BatchResult, session: Session) -> int:
        put(result.model_dump_json(indent=2) if self.output.json else summary(result))
        code = self._exit_code(result)
        try:
            for path in self._reports:
                result.report(path)
                self._say(f"Wrote {path}.")
        except InputError as problem:
            say(f"Error: {problem}", "red")
            code = max(code, 3)
        flags = self.output
        if result.scored and flags.output:
            self._say(f"The texts are in {flags.output}.")
        elif result.scored and not (flags.in_place or self.order.eval_only) and session.store:
            self._say("To get the texts, run it again with --output-dir. That repeats no call.")
        if result.error:
            say(result.error if code == 130 else f"Error: {result.error}", "red")
        elif result.errors:
            first, more = result.first_errors[0].name, result.errors - 1
            say(f"Error: No result for {first}{f' and {more:,} more' * bool(more)}.", "red")
        elif code == 1 and self.min_pass_rate < 1:
            self._say(f"Fewer than {self.min_pass_rate * 100:g}% of the items pass.")
        session.offer_next_step(result)
        return code

    def _exit_code(self, result: BatchResult) -> int:
        if result.stop_reason == "interrupted":
            return 130
        if result.stop_reason != "completed" or result.errors:
            return 3
        return int(round(result.pass_rate, 12) < round(self.min_pass_rate, 12))

    def _say(self, message: str) -> None:
        if not self.output.quiet:
            say(message)


def _is_program(path: Path) -> bool:
    with suppress(InputError):
        return bool(load_program(path, allow_exec=True))
    return False
