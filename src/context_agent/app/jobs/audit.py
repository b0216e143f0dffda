"""An audit as a job that can be stored and resumed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from ..._support.frozen import Frozen
from ...audit.judging import Audit, LabelledText, audit_cases, audit_text, read_cases
from ...cli.refine import read_input
from ...cli.screen import plain, put, say
from ...core.state import LoopState, ProgramResult
from ...engine.run import Run
from ...refine.program import ContextProgram
from ..delivery import exit_code
from ..output import Output
from ..program_files import load_program
from ..session import Session


class AuditJob(Frozen):
    kind: Literal["audit"]
    program: ContextProgram
    cases: Sequence[LabelledText] = ()
    text: str = ""
    output: Output

    @classmethod
    def of(cls, file: Path, cases: Path | None, input: str | None, output: Output) -> Self:
        program = load_program(file, allow_exec=True)  # An audit runs no check.
        return cls(
            kind="audit",
            program=program,
            cases=read_cases(cases, program) if cases else (),
            text=read_input(input).text if input else "",
            output=output,
        )

    def perform(self, session: Session) -> int:
        audits: list[Audit] = []

        async def work(run: Run) -> ProgramResult:
            if self.cases:
                audits.append(await audit_cases(run, self.program, self.cases))
            else:
                audits.append(await audit_text(run, self.program, self.text))
            lines = [f"{found.criterion}: {found}" for found in audits[0].criteria]
            return run.result(None, LoopState(stop_reason="evaluated")).model_copy(
                update={"name": f"audit of {self.program.name}", "best_output": "\n".join(lines)}
            )

        result = session.watch(self, session.agent._sit(work, session.options))
        assert result
        if audits:
            put(
                audits[0].model_dump_json(indent=2)
                if self.output.json
                else plain(result.best_output).plain
            )
        say(str(result.usage))
        if result.error:
            say(f"Error: {result.error}", "red")
            session.offer_next_step(result)
            return exit_code(result, None)
        outcomes = {found.outcome for found in audits[0].criteria}
        return 3 if "ERROR" in outcomes else int("FAIL" in outcomes)
