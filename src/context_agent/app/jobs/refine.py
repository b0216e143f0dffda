"""A refining command as data. It is stored with its run, so that resuming needs no flags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..._support import keys
from ..._support.errors import InputError
from ..._support.frozen import Frozen
from ...agent import RunOptions
from ...bootstrap.build_program import users_criterion
from ...checks import Command
from ...cli.screen import put, say
from ...core.criteria import Criterion
from ...core.program import InputRole, Mode, with_unique_names
from ...core.state import ProgramResult
from ...files.text import TextFile
from ...refine.program import ContextProgram
from ..delivery import check_destinations, deliver
from ..output import Output
from ..program_files import program_text, save_program
from ..session import Session


class RefineJob(Frozen):
    kind: Literal["refine"] = "refine"
    prompt: str | None = None
    program: ContextProgram | None = None
    file: TextFile | None = None
    start_from: str | None = None
    criteria: Sequence[Criterion] = ()
    sources: Sequence[str] = ()
    connections: Sequence[str] = ()
    input_role: InputRole | None = None
    max_cycles: int | None = None
    candidates: int | None = None
    mode: Mode | None = None
    eval_only: bool = False
    save_program: Path | None = None
    output: Output = Output()
    replaces: TextFile | None = None
    """What `--in-place` expects to find in the file, if no longer the input."""

    def perform(self, session: Session, *, dry_run: bool = False) -> int:
        """Returns the exit code."""
        self._refuse_conflicts()
        result = session.watch(self, self._preview(session) if dry_run else self._run(session))
        if result is None:
            return 0
        code = deliver(result, self.output, self.replaces or self.file, eval_only=self.eval_only)
        session.offer_next_step(result)
        return code

    def result(self, session: Session, command: Frozen | None) -> ProgramResult:
        """Run it as a step of another command, which delivers the result."""
        self._refuse_conflicts()
        result = session.watch(command, self._run(session))
        assert result
        return result

    def _refuse_conflicts(self) -> None:
        if self.eval_only and (self.output.in_place or self.output.diff):
            raise InputError("--eval-only changes nothing, so it takes no --in-place or --diff.")
        role = self.input_role or (self.program and self.program.input_role)
        if self.output.in_place and role == "material":
            raise InputError(
                "The input is material to write about, so the result must not replace it. "
                "Use --output, or say --input-role draft."
            )
        keys.refuse_in(self.model_dump_json())
        check_destinations(self.output, self.file, self.save_program)

    @property
    def _text(self) -> str | None:
        return self.file.text if self.file else None

    def _options(self, session: Session) -> RunOptions:
        name = str(self.file.path) if self.file and self.file.path else ""
        return RunOptions(
            **session.options,
            input_name=name,
            start_from=self.start_from,
            sources=self.sources,
            connections=self.connections,
        )

    async def _run(self, session: Session) -> None:
        program = await self._program(session)
        await session.agent.run_program(program, self._text, **self._options(session))

    async def _preview(self, session: Session) -> None:
        program = await self._program(session)
        estimate = await session.agent.estimate(program, self._text, **self._options(session))
        put(
            program.model_dump_json(indent=2, exclude_defaults=True)
            if self.output.json
            else program_text(program)
        )
        session.take_back()
        if not self.output.quiet:
            say(f"Estimate, if every cycle runs: {estimate}.")
            if session.store:
                say(f"Run it as it stands with: {session.command_line('resume')}")

    async def _program(self, session: Session) -> ContextProgram:
        role = self.input_role or ("draft" if self.output.in_place else None)
        if self.program:
            program = self.program.with_criteria(self.criteria)
        elif self.prompt is not None:
            program = await session.agent.bootstrap(
                self.prompt,
                self._text,
                input_role=role,
                eval_only=self.eval_only,
                **self._options(session),
            )
            program = program.with_criteria(self.criteria)
        else:
            program = ContextProgram(name="evaluation", criteria=with_unique_names(self.criteria))
        changes = {
            "input_role": role,
            "max_cycles": self.max_cycles,
            "candidates": self.candidates,
            "mode": self.mode,
        }
        program = program.replace(**{name: value for name, value in changes.items() if value})
        program = program.with_more(self.sources, self.connections)
        if self.save_program:
            save_program(program, self.save_program)
        return program.for_evaluation() if self.eval_only else program


def own_criteria(wordings: list[str], commands: list[str]) -> list[Criterion]:
    criteria = [users_criterion(wording) for wording in wordings]
    for command in commands:
        try:
            check = Command(command=command)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"--check {command!r}: {problem}") from None
        criteria.append(
            Criterion(
                name=Path(command.split()[0]).stem[:40] or "check", check=check, required=True
            )
        )
    return criteria
