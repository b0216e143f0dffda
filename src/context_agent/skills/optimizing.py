"""The program that optimises a skill, for its tasks or for its triggers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field

from .._support.frozen import Frozen
from ..engine.policy import Input, Policy
from ..engine.run import Run
from ..events import Notice
from ..optimize.policy import Optimizing
from ..optimize.spec import PromptSpec
from ..optimize.template import Template
from .for_tasks import ForTasks
from .for_triggers import LABELLED_BY, ForTriggers


class SkillSetup(Frozen):
    """What optimising a skill needs beside its text and the rows."""

    goal: Annotated[ForTasks | ForTriggers, Field(discriminator="use")]
    text: str
    """The SKILL.md, with its frontmatter repaired."""
    notes: Sequence[str] = ()
    """On its format."""


class SkillProgram(PromptSpec):
    skill: SkillSetup

    @classmethod
    def of(cls, program: PromptSpec, skill: SkillSetup) -> Self:
        fields = {name: getattr(program, name) for name in program.model_fields_set}
        return cls.model_validate(fields | {"skill": skill})

    async def start(self, run: Run, given: Input) -> Policy:
        goal = self.skill.goal
        own, notes = goal.subject(run, given.text), [*self.skill.notes, *goal.notes]
        subject = replace(own, notes=lambda: [*notes, *own.notes()])
        # No agent fills a skill's placeholders, so no column does.
        template = Template.of("", self.cases, not_inputs=[LABELLED_BY])
        policy = await Optimizing.start(self, run, subject, template)
        for note in notes:
            run.emit(Notice(message=note))
        return policy
