"""Proof by use: a model answers the same rows with no skill, the old skill and the new one."""

from collections.abc import Sequence

from .._support.frozen import Frozen
from ..playbook.bullets import Playbook
from ..playbook.program import PlaybookProgram
from ..playbook.tuning import Tuning
from ..rows.reading import Row
from ..rows.scores import Score


class SkillComparison(Frozen):
    no_skill: Score
    old: Score
    new: Score
    unchanged: bool = False
    """The new skill is the old one."""

    @property
    def is_worse(self) -> bool:
        return self.new.correct < self.old.correct

    def notes(self) -> tuple[str, ...]:
        if self.unchanged:
            finding = "The skill is unchanged, so there is nothing to compare."
        elif self.is_worse:
            finding = "The new skill scores lower than the old one."
        elif self.new.interval[0] > self.old.interval[1]:
            finding = "The new skill scores higher than the old one."
        else:
            finding = "These rows do not show a clear difference between the two skills."
        arms = {"No skill": self.no_skill, "Old skill": self.old, "New skill": self.new}
        shown = "{}: {}; 95% interval {:.0%} to {:.0%}."
        return *(
            shown.format(name, score, *score.interval) for name, score in arms.items()
        ), finding


def trial(name: str, skill: str, rows: Sequence[Row], reasoning: bool) -> PlaybookProgram:
    """`playbook eval`, on a playbook that has the skill as its instructions, and no bullets."""
    instructions = skill and f"Answer the question. Follow this skill where it applies.\n\n{skill}"
    return PlaybookProgram(
        name=name,
        schedule="evaluate",
        rows=rows,
        playbook=Playbook(instructions=instructions, reasoning=reasoning),
        tuning=Tuning.of(embedder="none"),
    )
