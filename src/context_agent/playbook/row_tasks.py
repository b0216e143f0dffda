"""Makes the task of answering one row, for the target or for the user's own agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from .._support.prompt_parts import paragraphs
from ..core.program import with_unique_names
from ..engine.policy import Rubric, Task
from ..engine.run import Run
from ..rows.own_agent import answer_with_agent
from ..rows.reading import Row
from . import generator, plain_replies
from .bullets import Playbook
from .open_playbook import ShownBullet
from .spec import TrainingSpec


@dataclass
class RowTasks:
    program: TrainingSpec
    run: Run
    _rubrics: dict[str, Rubric] = field(default_factory=dict)
    """One object for each row, by which the scorer knows an answer that it has scored before."""

    def task(self, playbook: Playbook, id: str, row: Row, shown: Sequence[ShownBullet]) -> Task:
        program, rubric = self.program, self._rubric(playbook, id, row)
        if program.episodes and id.startswith("row"):
            episode = program.episodes[int(id.removeprefix("row ")) - 1]
            return Task(id=id, rubric=rubric, write=partial(generator.recorded_answer, episode))
        if program.generator:
            advice = paragraphs(
                generator.task_description(playbook), generator.playbook_instructions(shown)
            )
            agent = program.generator, program.deps
            write = partial(answer_with_agent, *agent, self.run, advice, row.question)
            return Task(id=id, rubric=rubric, write=write)
        if program.replies_plainly or plain_replies.are_asked_for(playbook):
            return plain_replies.task_for(id, rubric, playbook, row.question, shown)
        small = self.run.profile("target").needs_schema
        return generator.task_for(id, rubric, playbook, row.question, shown, small)

    def _rubric(self, playbook: Playbook, id: str, row: Row) -> Rubric:
        if id not in self._rubrics:
            criteria, label = self.program.criteria, row.criterion()
            self._rubrics[id] = Rubric(
                criteria=tuple(with_unique_names([*([label] if label else []), *criteria])),
                request=paragraphs(playbook.instructions, row.question),
                reference=row.question if any(c.check or c.against for c in criteria) else "",
                instructions=self.program.evaluator_instructions,
            )
        return self._rubrics[id]
