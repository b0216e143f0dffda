"""Proof by use: a model answers the same rows with no skill, the old skill and the new one."""

from collections.abc import Sequence

from .._support.frozen import Frozen
from ..playbook.bullets import Playbook
from ..playbook.program import PlaybookProgram
from ..playbook.tuning import Tuning
from ..rows.reading import Row
from ..rows.scores import Score

LOWER = "The new skill scores lower than the old one."
NOT_SCORED = "the rows were not scored"
UNDECIDED = "The two skills cannot be compared: the outcome depends on the rows that are in error."


class SkillComparison(Frozen):
    no_skill: Score
    old: Score
    new: Score
    unchanged: bool = False
    """The new skill is the old one."""

    @property
    def is_worse(self) -> bool:
        return self._findings == {LOWER}

    @property
    def is_undecided(self) -> bool:
        """What the rows show depends on those that are in error."""
        return len(self._findings) > 1

    @property
    def _findings(self) -> set[str]:
        if self.unchanged:
            return {"The skill is unchanged, so there is nothing to compare."}
        return {_finding(_at_best(self.old), self.new), _finding(self.old, _at_best(self.new))}

    @property
    def summary(self) -> str:
        return f"on the rows, {self.new}"

    def notes(self) -> tuple[str, ...]:
        finding = UNDECIDED if self.is_undecided else self._findings.pop()
        arms = {"No skill": self.no_skill, "Old skill": self.old, "New skill": self.new}
        shown = "{}: {}; 95% interval {:.0%} to {:.0%}."
        return *(
            shown.format(name, score, *score.interval) for name, score in arms.items()
        ), finding


def _at_best(score: Score) -> Score:
    return Score(correct=score.correct + score.errors, total=score.total)


def _finding(old: Score, new: Score) -> str:
    if new.correct < old.correct:
        return LOWER
    if new.interval[0] > old.interval[1]:
        return "The new skill scores higher than the old one."
    return "These rows do not show a clear difference between the two skills."


def trial(name: str, skill: str, rows: Sequence[Row], reasoning: bool) -> PlaybookProgram:
    """`playbook eval`, on a playbook that has the skill as its instructions, and no bullets."""
    instructions = skill and f"Answer the question. Follow this skill where it applies.\n\n{skill}"
    return PlaybookProgram(
        name=name,
        schedule="evaluate",
        rows=rows,
        playbook=Playbook(instructions=instructions, reasoning=reasoning),
        replies_plainly=True,
        tuning=Tuning.of(embedder="none"),
    )
