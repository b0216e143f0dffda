"""The program that optimises a prompt."""

from functools import partial

from pydantic_ai.agent import AbstractAgent

from .._support.errors import InputError
from ..engine.policy import Input, Policy
from ..engine.run import Run
from .policy import Optimizing
from .rollouts import Rollouts
from .spec import PromptSpec
from .subject import RunRow, Subject
from .template import Template


class PromptProgram(PromptSpec):
    """Changes a prompt, which is the run's input, until the target gets more rows right with it.

    A row is right if its answer matches the label and passes `criteria`. `mutator_instructions` go
    to the proposer. The result's `optimization` has every candidate, and the gain.
    """

    async def start(self, run: Run, given: Input) -> Policy:
        if not given.text:
            raise InputError("A prompt program needs the prompt as its input.")
        template = Template.of(given.text, self.cases)
        subject = Subject(seed=given.text, run_row=self._run_row(Rollouts(run, template)))
        return await Optimizing.start(self, run, subject, template)

    def _run_row(self, rollouts: Rollouts) -> RunRow:
        if self.runner is None:
            return rollouts.on_target
        if isinstance(self.runner, AbstractAgent):
            return partial(rollouts.with_agent, self.runner, self.deps)
        return partial(rollouts.with_function, self.runner)
