"""Improving one skill or a folder of them, as a job that can be stored and resumed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from ..._support import keys
from ..._support.errors import InputError
from ...checks.skill import not_portable
from ...core.state import ProgramResult, Usage
from ...files.skill import read_skill, repaired
from ...files.skill_folders import find_skills, skills_left_out
from ...files.text import read_text
from ...models.profile import LARGE
from ...rows.reading import Row, read_rows
from ...rows.scores import Score, score
from ...skills.comparison import NOT_SCORED, SkillComparison, trial
from ...skills.contradictions import (
    AGREES,
    asks_for_agreement,
    contradictions,
    with_agreement,
    without_agreement,
)
from ...skills.linked_files import LinkedFiles, read_linked_files
from ...skills.program import exemptions, for_a_large_model, skill_program, with_request
from ..delivery import Delivery, deliver
from ..exit_codes import ExitCode
from ..output import Output
from ..session import Session
from ..settings import Settings
from .job import Job, Outcome
from .refine import RefineJob


@dataclass(frozen=True)
class SkillOutcome(Outcome):
    delivery: Delivery
    comparison: SkillComparison | None


@dataclass(frozen=True)
class SkillFolderOutcome(Outcome):
    summary: ProgramResult
    """Its text is a table of the skills."""
    results: dict[str, ProgramResult]
    problems: dict[str, str]


class SkillJob(Job):
    kind: Literal["skill"] = "skill"
    jobs: dict[str, RefineJob]
    """By the skill's folder, within the target."""
    unreadable: dict[str, str]
    left_out: Sequence[str] = ()
    """Other SKILL.md files below the target."""
    is_folder: bool
    tasks: Sequence[Row] = ()
    reasoning: bool = True
    linked: dict[str, LinkedFiles] = {}  # noqa: RUF012
    """The sources of each job."""

    @classmethod
    def of(
        cls,
        target: Path,
        request: str | None,
        tasks: Path | None,
        reasoning: bool,
        each: RefineJob,
        output: Output,
        settings: Settings,
    ) -> Self:
        """`each` has what the jobs of all the skills share, such as the number of cycles."""
        target = target.expanduser().absolute()
        paths = find_skills(target)
        is_folder = target.is_dir() and paths[0].parent != target
        if is_folder and (tasks or each.save_program):
            raise InputError(
                "The target is a folder of skills.",
                "{tasks} and {save_program} are for one skill. Give that skill as the {target}.",
            )
        if each.eval_only and tasks:
            raise InputError(
                "Scoring makes no new skill.",
                "{tasks} compares a skill with its improvement, so not with {eval_only}.",
            )
        own = each.program
        jobs, unreadable, linked = {}, {}, {}
        is_judge_large = not own and settings.profile_of("evaluator") is LARGE
        for path in paths:
            name = path.parent.relative_to(target).as_posix() if is_folder else path.parent.name
            try:
                # Agents do not find frontmatter behind a byte order mark.
                file = read_text(path).model_copy(update={"bom": False})
            except InputError as error:
                if not is_folder:
                    raise
                unreadable[name] = str(error)
                continue
            strict = file.text if each.eval_only else repaired(file.text, path.parent.name)
            program = (
                with_request(own, file.text, request) if own else skill_program(file.text, request)
            )
            if is_judge_large:
                program = for_a_large_model(program)
            linked[name] = read_linked_files(path, file.text)
            if not linked[name].files:
                program = without_agreement(program)
            elif not own:
                program = with_agreement(program, is_judge_large=is_judge_large)
            elif not asks_for_agreement(own):
                linked[name] = linked[name].set_aside(f"the program lacks `{AGREES.name}`")
            job = each.model_copy(update={"program": program, "file": file})
            jobs[name] = job.repaired_as(strict)
        return cls(
            jobs=jobs,
            unreadable=unreadable,
            left_out=skills_left_out(target, paths),
            is_folder=is_folder,
            tasks=read_rows(tasks) if tasks else (),
            reasoning=reasoning,
            linked=linked,
            output=output.absolute(),
        )

    async def run(self, session: Session) -> SkillOutcome | SkillFolderOutcome:
        # Before the job is stored with them.
        keys.refuse_in(*(file.text for linked in self.linked.values() for file in linked.files))
        if self.left_out:
            session.front.warn(
                "Left out, because they lie inside another skill or too deep: "
                f"{', '.join(self.left_out)}. Give each as a target of its own."
            )
        if self.is_folder:
            return await self._improve_all(session)
        [(name, job)] = self.jobs.items()
        output, comparison = self.output, None
        result = await self._improve(name, job.model_copy(update={"output": output}), session, self)
        if self.tasks and not result.error:
            result, comparison = await self._compare(job, result, session)
        if self.tasks:
            on_rows = comparison.summary if comparison else NOT_SCORED
            result = result.model_copy(update={"rows_summary": on_rows})
        session.keep(result)
        is_undecided = bool(comparison and comparison.is_undecided)
        is_worse = bool(comparison and comparison.is_worse)
        if (is_worse or is_undecided) and output.in_place:
            scores = "scores" if is_worse else "may score"
            session.front.warn(f"The skill was left as it is, because the new one {scores} lower.")
            output = replace(output, in_place=False)
        delivery = deliver(result, output, job.file, eval_only=job.eval_only)
        compared = ExitCode.UNFINISHED if is_undecided else ExitCode.of_outcome(failed=is_worse)
        code = max(delivery.code, compared)
        return SkillOutcome(session, code, delivery, comparison)

    async def _improve(
        self, name: str, job: RefineJob, session: Session, record: Job | None
    ) -> ProgramResult:
        assert job.program
        assert job.file
        notes = [f"Exempt from keeping, as requested: {item}" for item in exemptions(job.program)]
        if remark := not_portable(read_skill(job.file.text)):
            notes.append(f"The skill is {remark}.")
        linked = self.linked.get(name, LinkedFiles())
        result = await job.perform(session, record, linked.files)
        assert isinstance(result, ProgramResult), "A skill has no dry run."
        notes += [*linked.notes, *contradictions(result)]
        return result.model_copy(update={"notes": (*result.notes, *notes)})

    async def _compare(
        self, job: RefineJob, result: ProgramResult, session: Session
    ) -> tuple[ProgramResult, SkillComparison | None]:
        assert job.file
        skills = {"no_skill": "", "old": job.file.text, "new": result.best_output}
        scores: dict[str, Score] = {}
        for arm, skill in skills.items():
            if skill not in scores:
                program = trial(f"tasks, {arm}", skill, self.tasks, self.reasoning)
                tried = await session.part(arm, result.usage).run_program(None, program)
                result = result.model_copy(update={"usage": result.usage + tried.usage})
                if tried.error:
                    return result.model_copy(
                        update={
                            "stop_reason": tried.stop_reason,
                            "error": tried.error,
                            "problem": tried.problem,
                        }
                    ), None
                scores[skill] = score(tried.verdicts)
        arms = {arm: scores[skill] for arm, skill in skills.items()}
        comparison = SkillComparison(**arms, unchanged=skills["new"] == skills["old"])
        return result.model_copy(update={"notes": (*result.notes, *comparison.notes())}), comparison

    async def _improve_all(self, session: Session) -> SkillFolderOutcome:
        session.record(self)
        results: dict[str, ProgramResult] = {}
        problems, codes, spent = dict(self.unreadable), [], Usage()
        summary = ProgramResult(
            run_id=session.run_id, name="improve-skill", stop_reason="completed"
        )
        for number, (name, job) in enumerate(self.jobs.items(), 1):
            job = job.model_copy(update={"output": self._output_for(name, job)})
            try:
                result = results[name] = await self._improve(
                    name, job, session.part(str(number), spent), None
                )
            except InputError as error:
                problems[name] = error.problem.worded(session.front.name_setting)
                continue
            spent += result.usage
            delivery = deliver(result, job.output, job.file, eval_only=job.eval_only)
            session.front.skill_delivered(delivery)
            codes.append(delivery.code)
            if result.error and result.stop_reason != "unusable":  # The next skill may fare better.
                summary = summary.model_copy(
                    update={
                        "stop_reason": result.stop_reason,
                        "error": result.error,
                        "problem": result.problem,
                    }
                )
                break
        table = _table(results, problems)
        session.keep(summary := summary.model_copy(update={"best_output": table, "usage": spent}))
        code = max([*codes, ExitCode.BAD_INPUT if problems else ExitCode.PASSED])
        return SkillFolderOutcome(session, code, summary, results, problems)

    def _output_for(self, name: str, job: RefineJob) -> Output:
        """With a folder of skills, the output is a folder, and each skill gets its own report."""
        output, report = self.output.output, self.output.report
        return replace(
            self.output,
            json=False,
            output=output and output / name / "SKILL.md",
            report=report and report.with_stem(f"{report.stem}-{name.replace('/', '-')}"),
        )


def _table(results: dict[str, ProgramResult], problems: dict[str, str]) -> str:
    width = max(map(len, ["skill", *results, *problems]))
    lines = [f"{'skill':<{width}}  before  after  {'stopped':<11}  run"]
    for name, result in results.items():
        before = result.history[0].best_score if result.history else 0
        scores = (
            f"{f'{before}/{result.max_score}':>6}  {f'{result.best_score}/{result.max_score}':>5}"
        )
        lines.append(f"{name:<{width}}  {scores}  {result.stop_reason:<11}  {result.run_id}")
    return "\n".join(lines + [f"{name:<{width}}  {problem}" for name, problem in problems.items()])
