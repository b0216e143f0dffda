"""Tries a row's lessons on that row, before they are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..engine.scoring import Scorer, write
from .bullets import Playbook, normalized
from .open_playbook import ShownBullet
from .reflector import AnsweredRow, Reflection, right_choice
from .row_tasks import RowTasks

Fate = Literal["worked", "corrected", "dropped", "evident", "untried"]
"""What became of one row's lessons. They are tried together, since each may be only a part."""
FATES: dict[Fate, str] = {
    "worked": "worked when tried on the row",
    "corrected": "worked after one correction",
    "evident": "named the right answer and needed no trial",
    "untried": "were kept with no verdict from a trial",
    "dropped": "did not work and were dropped",
}


@dataclass(frozen=True)
class Trials:
    tasks: RowTasks

    def known_fate(
        self, playbook: Playbook, outcome: AnsweredRow, reflection: Reflection
    ) -> Fate | None:
        """The lessons' fate, where a trial could tell nothing more."""
        if _gives_the_answer(playbook, outcome, reflection):
            return "evident"
        # Feedback alone cannot score a new answer, and we cannot run what gave an episode.
        return "untried" if self.tasks.program.episodes or not outcome.candidate.verdicts else None

    async def answer_again(
        self, cycle: int, name: str, playbook: Playbook, outcome: AnsweredRow, said: Reflection
    ) -> AnsweredRow:
        """The row, answered with the lessons as its closest bullets. Raises `RunPaused`."""
        run = self.tasks.run
        lessons = [
            ShownBullet(id=f"new-{number:05}", text=advice.lesson)
            for number, advice in enumerate(said.lessons, 1)
        ]
        replaced = {advice.corrects for advice in said.lessons}
        others = [bullet for bullet in outcome.shown if bullet.id not in replaced]
        shown = [*lessons, *others][: max(self.tasks.program.tuning.top_k, len(lessons))]
        task = self.tasks.task(playbook, outcome.id, outcome.row, shown)
        if attempt := await write(run, cycle, replace(task, id=f"{outcome.id}/{name}"), 0):
            answer = attempt.candidate
            if not answer.defect:
                scored = await Scorer(run).score(attempt)
                answer = scored.model_copy(update={"trace": answer.trace})
            if not answer.unfinished:
                return replace(outcome, shown=shown, candidate=answer)
        assert run.pause
        raise run.pause


def is_mended(before: AnsweredRow, after: AnsweredRow) -> bool:
    """Of several criteria, it is enough to pass more."""
    return after.is_right or after.candidate.score > before.candidate.score


def in_words(fates: Sequence[tuple[str, Fate]], most_named: int = 10) -> list[str]:
    """A note on how many rows' lessons met each fate, which names the rows that lost theirs."""
    counts = {fate: sum(fate == met for _, met in fates) for fate in FATES}
    said = "; ".join(f"{count:,} {FATES[fate]}" for fate, count in counts.items() if count)
    if dropped := list(dict.fromkeys(row for row, fate in fates if fate == "dropped")):
        said += f" ({', '.join(dropped[:most_named])}{', and more' * (len(dropped) > most_named)})"
    return [f"Lessons, counted by row: {said}."] if fates else []


def _gives_the_answer(playbook: Playbook, outcome: AnsweredRow, reflection: Reflection) -> bool:
    failed = set(outcome.candidate.names("FAIL"))
    if outcome.row.answer is None or failed - {"answer"}:
        return False
    if label := right_choice(playbook, outcome.row):
        return any(label in playbook.choices_in(advice.then) for advice in reflection.lessons)
    # Such as "The code for apples is AX". Beside it, another lesson could still be wrong.
    ending = f" is {normalized(outcome.row.answer)}"
    return all(normalized(advice.then).endswith(ending) for advice in reflection.lessons)
