"""A playbook command as a job that can be stored and resumed."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError
from pydantic_core import to_json

from ... import reports
from ..._support import keys
from ..._support.frozen import Frozen
from ...cli.options import ModelFlags
from ...cli.playbook import LearningFlags, PlaybookFlags, ShowFlags, TableFlags, TaskFlags
from ...cli.playbook_store import existing
from ...cli.screen import plain, put, say
from ...core.program import with_unique_names
from ...core.state import ProgramResult
from ...files.structured import explain
from ...files.writing import write_atomically
from ...playbook.ace import episode_in
from ...playbook.program import PlaybookProgram
from ...playbook.tuning import Tuning
from ...rows.reading import Row, read_rows
from ...rows.scores import score
from ..delivery import check_destinations
from ..output import Output
from ..session import Session
from ..settings import Settings
from .refine import own_criteria

Verb = Literal["train", "rollout", "eval", "ask"]


class PlaybookJob(Frozen):
    kind: Literal["playbook"]
    verb: Verb
    program: PlaybookProgram
    output: Output

    @classmethod
    def of(cls, program: PlaybookProgram, output: Output) -> "PlaybookJob":
        """For a program file."""
        verb: Verb = "eval" if program.schedule == "evaluate" else "train"
        return cls(kind="playbook", verb=verb, program=program, output=output.absolute())

    def perform(self, session: Session) -> int:
        keys.refuse_in(self.program.model_dump_json())
        check_destinations(self.output, None)
        result = session.watch(self, session.agent.run_program(self.program, **session.options))
        assert result
        if result.stop_reason == "completed":
            put(self._answer(result))
        elif self.output.json:
            put(result.model_dump_json(indent=2))
        if not self.output.quiet:
            say("\n".join([*result.notes, str(result.usage)]))
        if report := self.output.report:
            write_atomically(report, reports.render(result, report))
        if result.error:
            say(f"Error: {result.error}", "red")
            session.offer_next_step(result)
            return 130 if result.stop_reason == "interrupted" else 3
        answered = [v for cycle in result.history for v in cycle.verdicts]
        if self.verb != "ask" and all(
            c.defect for cycle in result.history for c in cycle.candidates
        ):
            say(f"Error: No row got a usable answer: {answered[0].reason}.", "red")
            return 3
        return 3 if self.verb == "eval" and score(result.verdicts).errors else 0

    def _answer(self, result: ProgramResult) -> str:
        """What standard output carries."""
        playbook = result.output
        assert playbook is not None
        if self.verb == "ask":
            episode = episode_in(result, self.program.rows[0].question)
            return episode.model_dump_json(indent=2) if self.output.json else episode.answer
        counts = score(result.verdicts)
        baseline = None if result.baseline is None else score(result.baseline)
        if self.output.json:
            summary = {
                "run_id": result.run_id,
                "playbook": playbook.name,
                "revision": playbook.revision,
                "bullets": len(playbook.bullets),
                **counts.model_dump(),
                "tokens": result.usage.tokens,
                "baseline": baseline,
                **result.model_dump(include={"notes", "usage", "verdicts", "stop_reason"}),
            }
            return to_json(summary, indent=2).decode()
        line = f"{playbook.name}, revision {playbook.revision}: {len(playbook.bullets):,} bullets"
        line += f", {counts}" if counts.total else ""
        return plain(line + (f"; with no playbook {baseline}" if baseline else "")).plain


def read(path: Path, table: TableFlags, *, labelled: bool = True) -> list[Row]:
    return read_rows(
        path,
        question_column=table.question_column,
        answer_column=table.answer_column,
        labelled=labelled and not table.criterion,
    )


def start(
    verb: Verb,
    fields: dict[str, Any],
    task: TaskFlags,
    show: ShowFlags,
    models: ModelFlags,
    where: PlaybookFlags,
    table: TableFlags | None = None,
    learning: LearningFlags | None = None,
) -> int:
    store = where.open()
    if verb in ("eval", "ask"):
        existing(store, where.playbook)
    learns = asdict(learning) if learning else {}
    tuning = {name: learns.pop(name, None) for name in ("dedup_threshold", "refine_mode")}
    choices = (
        task.choices[0].split(",") if task.choices and len(task.choices) == 1 else task.choices
    )
    fields = (
        fields
        | learns
        | {
            "name": f"{verb} {where.playbook}"[:100],
            "playbook": where.playbook,
            "generator_instructions": task.instructions or "",
            "choices": choices and [choice.strip() for choice in choices if choice.strip()],
            "reasoning": task.reasoning,
            "criteria": with_unique_names(own_criteria((table and table.criterion) or [], [])),
            "tuning": Tuning.of(top_k=task.top_k, **tuning),
        }
    )
    try:
        program = PlaybookProgram.model_validate(fields)
    except ValidationError as error:
        raise explain(error, PlaybookProgram, f"playbook {verb}") from None
    models = replace(models, base_url=models.base_url or os.environ.get("ACE_BASE_URL") or None)
    job = PlaybookJob(
        kind="playbook", verb=verb, program=program, output=Output(**asdict(show)).absolute()
    )
    return job.perform(Session(Settings.of(**asdict(models)), store, job.output))
