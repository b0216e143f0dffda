"""Improving one skill or a folder of them, as a job that can be stored and resumed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic_core import to_json

from ..._support.errors import InputError
from ..._support.frozen import Frozen
from ...cli.options import LoopFlags
from ...cli.screen import put, say
from ...core.state import ProgramResult, Usage
from ...files.skill import find_skills, repaired
from ...files.text import read_text
from ...reports.diff import unified_diff
from ...rows.reading import Row, read_rows
from ...rows.scores import Score, score
from ...skills.comparison import SkillComparison, trial
from ...skills.program import exemptions, skill_program, with_request
from ..delivery import deliver
from ..output import Output
from ..session import Session
from .refine import RefineJob


class SkillJob(Frozen):
    kind: Literal["skill"]
    jobs: dict[str, RefineJob]
    """By the skill's folder, within the target."""
    unreadable: dict[str, str]
    is_folder: bool
    tasks: Sequence[Row] = ()
    reasoning: bool = True
    output: Output

    @classmethod
    def of(
        cls,
        target: Path,
        request: str | None,
        tasks: Path | None,
        reasoning: bool,
        loop: LoopFlags,
        output: Output,
    ) -> Self:
        target = target.expanduser().absolute()
        paths = find_skills(target)
        is_folder = target.is_dir() and paths[0].parent != target
        if is_folder and (tasks or loop.save_program):
            raise InputError(
                "--tasks and --save-program are for one skill. Give that skill as the --target."
            )
        if loop.eval_only and tasks:
            raise InputError(
                "--tasks compares a skill with its improvement, so not with --eval-only."
            )
        own = loop.load()
        jobs, unreadable = {}, {}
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
            strict = file.text if loop.eval_only else repaired(file.text, path.parent.name)
            program = (
                with_request(own, file.text, request) if own else skill_program(file.text, request)
            )
            start_from = None if strict == file.text else strict
            jobs[name] = RefineJob(
                program=program, file=file, start_from=start_from, **loop.for_job()
            )
        return cls(
            kind="skill",
            jobs=jobs,
            unreadable=unreadable,
            is_folder=is_folder,
            tasks=read_rows(tasks) if tasks else (),
            reasoning=reasoning,
            output=output.absolute(),
        )

    def perform(self, session: Session) -> int:
        if self.is_folder:
            return self._improve_all(session)
        [job] = self.jobs.values()
        job = job.model_copy(update={"output": self.output})
        result = self._improve(job, session, self)
        flags, proof = self.output, None
        if self.tasks and not result.error:
            result, proof = self._prove(job, result, session)
        session.keep(result)
        if proof and proof.is_worse and flags.in_place:
            say("The skill was left as it is, because the new one scores lower.", "yellow")
            flags = replace(flags, in_place=False)
        if job.file and not (flags.quiet or flags.diff or job.eval_only) and result.best_output:
            say(unified_diff(job.file.text, result.best_output, "SKILL.md").rstrip())
        code = deliver(result, flags, job.file, eval_only=job.eval_only, proof=proof)
        session.offer_next_step(result)
        return code or int(bool(proof and proof.is_worse))

    def _improve(self, job: RefineJob, session: Session, command: Frozen | None) -> ProgramResult:
        assert job.program
        notes = [f"Exempt from keeping, as requested: {item}" for item in exemptions(job.program)]
        if job.start_from:
            notes.append("Code first made the frontmatter valid; that text counts as the draft.")
        result = job.result(session, command)
        return result.model_copy(update={"notes": (*result.notes, *notes)})

    def _prove(
        self, job: RefineJob, result: ProgramResult, session: Session
    ) -> tuple[ProgramResult, SkillComparison | None]:
        assert job.file
        skills = {"no_skill": "", "old": job.file.text, "new": result.best_output}
        scores: dict[str, Score] = {}
        for arm, skill in skills.items():
            if skill not in scores:
                part = session.part(arm, result.usage)
                program = trial(f"tasks, {arm}", skill, self.tasks, self.reasoning)
                tried = part.watch(None, part.agent.run_program(program, **part.options))
                assert tried
                result = result.model_copy(update={"usage": result.usage + tried.usage})
                if tried.error:
                    return result.model_copy(
                        update={"stop_reason": tried.stop_reason, "error": tried.error}
                    ), None
                scores[skill] = score(tried.verdicts)
        arms = {arm: scores[skill] for arm, skill in skills.items()}
        proof = SkillComparison(**arms, unchanged=skills["new"] == skills["old"])
        return result.model_copy(update={"notes": (*result.notes, *proof.notes())}), proof

    def _improve_all(self, session: Session) -> int:
        session.record(self)
        results: dict[str, ProgramResult] = {}
        problems, codes, spent = dict(self.unreadable), [], Usage()
        summary = ProgramResult(
            run_id=session.run_id, name="improve-skill", stop_reason="completed"
        )
        for number, (name, job) in enumerate(self.jobs.items(), 1):
            job = job.model_copy(update={"output": self._flags_for(name, job)})
            try:
                result = results[name] = self._improve(job, session.part(str(number), spent), None)
            except InputError as error:
                problems[name] = str(error)
                continue
            spent += result.usage
            codes.append(
                deliver(
                    result, job.output, job.file, eval_only=job.eval_only, prints=self.output.diff
                )
            )
            if result.error:
                summary = summary.model_copy(
                    update={"stop_reason": result.stop_reason, "error": result.error}
                )
                break
        table = _table(results, problems)
        session.keep(summary := summary.model_copy(update={"best_output": table, "usage": spent}))
        if self.output.json:
            listed = [{"skill": name, **result.model_dump()} for name, result in results.items()]
            listed += [{"skill": name, "error": problem} for name, problem in problems.items()]
            put(to_json(listed, indent=2).decode())
        else:
            (say if self.output.diff else put)(table)
        session.offer_next_step(summary)
        return max([*codes, 2 if problems else 0])

    def _flags_for(self, name: str, job: RefineJob) -> Output:
        """With a folder of skills, `--output` is a folder, and each skill gets its own report."""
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
