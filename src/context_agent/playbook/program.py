"""The program that trains a playbook."""

from ..engine.policy import Input, Policy
from ..engine.run import Run
from .spec import TrainingSpec
from .training import Training


class PlaybookProgram(TrainingSpec):
    """Answers rows with a playbook, and learns from how that went.

    `generator_instructions`, `choices` and `reasoning` describe the task, and are kept with the
    playbook. `criteria` apply to every answer, and `mutator_instructions` go to the Reflector
    and the Curator. The result's `output` is the `Playbook`.
    """

    async def start(self, run: Run, given: Input) -> Policy:
        return await Training.start(self, run, given)
