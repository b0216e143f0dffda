"""Reading a skill's folder for `optimize`, and the job that drafts its table of triggers."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from ..._support import keys
from ..._support.errors import InputError
from ...checks.skill import format_faults
from ...core.state import ProgramResult
from ...files.skill import repaired
from ...files.skill_folders import find_skills
from ...files.text import TextFile, read_text
from ...files.writing import check_writable, write_atomically
from ...optimize.program import PromptProgram
from ...skills.drafting import draft_triggers
from ...skills.for_tasks import ForTasks
from ...skills.for_triggers import ForTriggers, count_model_labelled, name_of, refuse_one_sided
from ...skills.linked_files import read_linked_files
from ...skills.optimizing import SkillSetup
from ...skills.siblings import Siblings
from ..delivery import Delivery, deliver
from ..exit_codes import ExitCode
from ..output import Output
from ..session import Session, job_as_json
from .job import Job, Outcome
from .optimize import OptimizeJob


@dataclass(frozen=True)
class SkillOnDisk:
    path: Path
    file: TextFile
    text: str
    """With its frontmatter repaired."""

    @classmethod
    def at(cls, target: Path) -> Self:
        """From a SKILL.md or its folder. Raises `InputError`."""
        target = Path(os.path.normpath(target.expanduser().absolute()))
        path = find_skills(target)[0]
        if target not in (path, path.parent):
            raise InputError(f"{target} is a folder of skills. Give one, such as {path.parent}.")
        # Agents do not find frontmatter behind a byte order mark.
        file = read_text(path).model_copy(update={"bom": False})
        return cls(path, file, repaired(file.text, path.parent.name))

    def for_tasks(self, program: PromptProgram, output: Output) -> OptimizeJob:
        return self._job(ForTasks(linked=read_linked_files(self.path, self.text)), program, output)

    def for_triggers(self, program: PromptProgram, output: Output) -> OptimizeJob:
        if program.criteria:
            raise InputError(
                "A choice of skill is scored by its label alone.",
                "{triggers} takes no {criteria} or {check}.",
            )
        refuse_one_sided(program.rows)
        doubtful = count_model_labelled(program.cases)
        goal = ForTriggers(siblings=self._siblings(), model_labelled=doubtful)
        return self._job(goal, program, output)

    def for_drafting(self, table: Path, output: Output) -> "DraftTriggersJob":
        if table.suffix.lower() != ".csv":
            raise InputError(f"{table} does not exist. To have it drafted, end its name in .csv.")
        return DraftTriggersJob(
            skill=self.text, siblings=self._siblings(), table=table.absolute(), output=output
        )

    def _siblings(self) -> Siblings:
        return Siblings.of(self.path, name_of(self.text))

    def _job(
        self, goal: ForTasks | ForTriggers, program: PromptProgram, output: Output
    ) -> OptimizeJob:
        notes = ["Code first repaired the frontmatter."] * (self.text != self.file.text)
        notes += [f"The skill came with a fault: {f}." for f in format_faults(self.text, self.path)]
        skill = SkillSetup(goal=goal, text=self.text, notes=notes)
        return OptimizeJob(program=program, file=self.file, skill=skill, output=output)


@dataclass(frozen=True)
class DraftOutcome(Outcome):
    delivery: Delivery


class DraftTriggersJob(Job):
    kind: Literal["draft-triggers"] = "draft-triggers"
    skill: str
    siblings: Siblings
    table: Path

    async def run(self, session: Session) -> DraftOutcome:
        keys.refuse_in(job_as_json(self))
        self._refuse_to_overwrite()
        check_writable(self.table)
        result: ProgramResult = await session.watch(
            self,
            lambda options: session.agent.perform(
                lambda run: draft_triggers(run, self.skill, self.siblings), options
            ),
        )
        code = ExitCode.of_outcome(result.stop_reason, unfinished=bool(result.error))
        delivery = deliver(result, self.output, None, eval_only=False, code=code)
        if not result.error:
            delivery.saved = delivery.attempt(lambda: self._write(result.best_output))
        return DraftOutcome(session, delivery.code, delivery)

    def _write(self, table: str) -> str:
        self._refuse_to_overwrite()
        write_atomically(self.table, table)
        return (
            f"Wrote {self.table}. Nothing is tuned yet: correct its labels, clear `labelled_by` "
            "in the rows that you have checked, and run this again."
        )

    def _refuse_to_overwrite(self) -> None:
        if self.table.exists():
            raise InputError(f"{self.table} exists, and may have your corrections. It was kept.")
