"""A large writer's first candidate: two independent attempts, and the best of both.

Its attempts mostly pass every criterion, and each has something that the other lacks. Judging
both and keeping one throws that away, for as many calls.
"""

from dataclasses import dataclass, replace

from .._support.concurrency import side_by_side
from .._support.prompt_parts import framed, paragraphs
from ..core.criteria import Candidate
from ..engine.policy import Task
from ..engine.run import Run
from ..engine.scoring import generate
from .prompts import GENERATOR

CALLS = 3
COMBINE = """\
Two experts answered this request independently, and their attempts stand above. Compare them \
point by point as its reader would, and write a result that this reader would prefer to each. Take \
the clearer one as your base. Keep every real merit of either: a fact, a safeguard, a warning, a \
better default, a better phrase. Where they differ, work out which is right. Mend what both got \
wrong or missed, and drop what only adds length. Never mention the attempts."""


@dataclass(frozen=True)
class Attempts:
    run: Run
    briefed: Task
    unbriefed_prompt: str
    """The request and what came with it. Criteria narrow a writer to what they name."""

    def task(self) -> Task:
        return replace(self.briefed, samples=1, write=self._write)

    async def _write(self, key: str) -> Candidate:
        unbriefed = replace(self.briefed, instructions=GENERATOR, prompt=self.unbriefed_prompt)
        attempts = await side_by_side(
            generate(self.run, task, f"{key}/{name}")
            for name, task in (("briefed", self.briefed), ("unbriefed", unbriefed))
        )
        usable = {attempt.text: attempt for attempt in attempts if not attempt.defect}
        if len(usable) < 2:
            return next(iter(usable.values()), attempts[0])
        shown = (framed("attempt", text) for text in reversed(usable))
        prompt = paragraphs(self.briefed.prompt, *shown, COMBINE)
        combined = await generate(self.run, replace(self.briefed, prompt=prompt), f"{key}/combined")
        return attempts[0] if combined.defect else combined
