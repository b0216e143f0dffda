"""An audit as a job that can be stored and resumed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..._support.errors import InputError
from ...audit.judging import Audit, LabelledText, audit_cases, audit_text
from ...core.state import LoopState, ProgramResult
from ...engine.run import Run
from ...refine.program import ContextProgram
from ..exit_codes import ExitCode
from ..session import Session
from .job import Job, Outcome


@dataclass(frozen=True)
class AuditOutcome(Outcome):
    result: ProgramResult
    audit: Audit | None
    """`None` if the run stopped early."""


class AuditJob(Job):
    kind: Literal["audit"] = "audit"
    program: ContextProgram
    cases: Sequence[LabelledText] = ()
    text: str = ""

    async def run(self, session: Session) -> AuditOutcome:
        audits: list[Audit] = []

        async def work(run: Run) -> ProgramResult:
            if run.carried and run.carried.is_finished:
                raise InputError(
                    f"Audit {run.id} finished under another release, whose judge was asked in "
                    "other words. `runs show` has its findings. Start a new audit to test this one."
                )
            if self.cases:
                audits.append(await audit_cases(run, self.program, self.cases))
            else:
                audits.append(await audit_text(run, self.program, self.text))
            lines = [f"{found.criterion}: {found}" for found in audits[0].criteria]
            return run.result(None, LoopState(stop_reason="evaluated")).model_copy(
                update={"name": f"audit of {self.program.name}", "best_output": "\n".join(lines)}
            )

        result = await session.watch(self, lambda options: session.agent.perform(work, options))
        audit = audits[0] if audits else None
        found = {criterion.outcome for criterion in audit.criteria} if audit else set()
        code = ExitCode.of_outcome(
            result.stop_reason,
            unfinished=bool(result.error) or "ERROR" in found,
            failed="FAIL" in found,
        )
        return AuditOutcome(session, code, result, audit)
