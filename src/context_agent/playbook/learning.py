"""Turns a batch of scored answers into one delta: reflect, try the lessons, then curate."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._support.concurrency import side_by_side
from .._support.frozen import Frozen
from ..engine.run import Run
from .bullets import Playbook
from .curator import Lesson, curate
from .merge import Add, Change, Delta, Tag
from .open_playbook import OpenPlaybook
from .reflector import Advice, AnsweredRow, Reflection, failed_trial, reflect, right_choice
from .spec import TrainingSpec
from .trials import Fate, Trials, is_mended

MOST_RELATED = 3
MOST_PAIRS = 4
LONGEST_QUESTION = 2000
"""A bullet keeps at most this many characters of a question that taught it."""


class SimilarBullets(Frozen):
    """Ids for the Curator to compare: bullets like each lesson, and pairs of similar bullets."""

    related: list[list[str]]
    pairs: list[tuple[str, str]]


@dataclass
class Learner:
    program: TrainingSpec
    run: Run
    opened: OpenPlaybook
    trials: Trials
    fates: list[tuple[str, Fate]] = field(default_factory=list)
    """Each row that gave lessons, and what became of them."""
    unreadable: list[tuple[str, str]] = field(default_factory=list)
    """Each row whose reflection was of no use, and why."""
    _pairs_seen: set[frozenset[str]] = field(default_factory=set)
    """Pairs of bullet ids that the Curator has already been shown."""
    _told_apart: set[frozenset[str]] = field(default_factory=set)
    """Pairs that the Curator found to differ. They are texts, since a lesson has no id yet."""

    async def learn(self, cycle: int, playbook: Playbook, outcomes: Sequence[AnsweredRow]) -> Delta:
        """The delta that these answers teach. It is not applied here. Raises `RunPaused`."""
        outcomes = [outcome for outcome in outcomes if not outcome.is_error]
        found = await side_by_side(self._study(cycle, playbook, o) for o in outcomes)
        studied = [(o, reflection) for o, (reflection, _) in zip(outcomes, found, strict=True)]
        changes: list[Change] = [tag for pair in studied for tag in _tags(playbook, *pair)]
        taught = [
            (outcome, advice, [*r.harmful, advice.corrects or ""])
            for outcome, r in studied
            if r
            for advice in r.lessons
        ]
        asked = "\n".join([str(playbook.revision), *(advice.lesson for _, advice, _ in taught)])
        similar = await self.run.record(
            f"{cycle}/nominated",
            asked,
            SimilarBullets,
            lambda: self._find_similar(playbook, taught),
        )
        self._pairs_seen |= set(map(frozenset, similar.pairs))
        by_id = {bullet.id: bullet for bullet in playbook.bullets}
        lessons = [
            Lesson(
                _as_bullet(playbook, outcome, advice),
                [by_id[id] for id in ids],
                corrects=advice.corrects if advice.corrects in ids else None,
            )
            for (outcome, advice, _), ids in zip(taught, similar.related, strict=True)
        ]
        pairs = [(by_id[a], by_id[b]) for a, b in similar.pairs]
        instructions = self.program.mutator_instructions
        curated = await curate(self.run, f"{cycle}/curator", playbook, lessons, pairs, instructions)
        if not self.run.profile("curator").needs_second_look:
            self._told_apart |= curated.told_apart
        self.fates += [(o.id, fate) for o, (_, fate) in zip(outcomes, found, strict=True) if fate]
        return Delta(changes=(*changes, *curated.changes), run_id=self.run.id)

    async def _study(
        self, cycle: int, playbook: Playbook, outcome: AnsweredRow
    ) -> tuple[Reflection | None, Fate | None]:
        """The reflection on a row, with only the lessons that are to be kept."""
        first = await self._reflect(cycle, playbook, outcome)
        if not (first and first.lessons):
            return first, None
        if fate := self.trials.known_fate(playbook, outcome, first):
            return first, fate
        tried = await self.trials.answer_again(cycle, "trial", playbook, outcome, first)
        if tried.is_error or is_mended(outcome, tried):
            return first, "untried" if tried.is_error else "worked"

        key, instructions = f"{cycle}/{outcome.id}/correction", self.program.mutator_instructions
        failure = failed_trial(first, tried)
        second = await reflect(self.run, key, playbook, outcome, 1, instructions, failure)
        if isinstance(second, Reflection) and second.lessons and second.texts != first.texts:
            corrected = first.model_copy(update={"lessons": second.lessons})
            if fate := self.trials.known_fate(playbook, outcome, second):
                return corrected, fate
            tried = await self.trials.answer_again(cycle, "retrial", playbook, outcome, second)
            if is_mended(outcome, tried):
                return corrected, "corrected"
        return first.model_copy(update={"lessons": []}), "dropped"

    async def _reflect(
        self, cycle: int, playbook: Playbook, outcome: AnsweredRow
    ) -> Reflection | None:
        explained = outcome.is_right and _credited(playbook, outcome) and not outcome.row.feedback
        if explained and self.program.reflect == "wrong":
            return None
        program, key = self.program, f"{cycle}/{outcome.id}/reflector"
        reflection = await reflect(
            self.run,
            key,
            playbook,
            outcome,
            program.reflect_iterations,
            program.mutator_instructions,
        )
        if isinstance(reflection, str):
            self.unreadable.append((outcome.id, reflection))
            return None
        return reflection

    async def _find_similar(
        self, playbook: Playbook, taught: list[tuple[AnsweredRow, Advice, list[str]]]
    ) -> SimilarBullets:
        """`taught` has each lesson with its row, and the ids of the bullets that it blames."""
        fresh = [b for b in playbook.bullets if b.revision == playbook.revision][-8 * MOST_PAIRS :]
        texts = [advice.lesson for _, advice, _ in taught] + [bullet.text for bullet in fresh]
        alike = await self.opened.index.similar(
            playbook, texts, threshold=self.opened.tuning.dedup_threshold, most=MOST_RELATED
        )

        def agree(text: str, other: str) -> bool:
            """Bullets that lead to different choices are neither repeats nor contradictions."""
            return playbook.choices_in(text) == playbook.choices_in(other)

        related = []
        for (outcome, advice, blames), similar in zip(taught, alike, strict=False):
            blamed = [bullet for bullet in outcome.shown if bullet.id in blames]
            texts_by_id = {b.id: b.text for b in similar} | {b.id: b.text for b in blamed}
            related.append([id for id, text in texts_by_id.items() if agree(text, advice.lesson)])
        pairs: dict[frozenset[str], tuple[str, str]] = {}
        for bullet, similar in zip(fresh, alike[len(taught) :], strict=True):
            for other in similar:
                both = frozenset((other.id, bullet.id))
                is_settled = (
                    both in self._pairs_seen or {bullet.text, other.text} in self._told_apart
                )
                if len(both) == 2 and not is_settled and agree(bullet.text, other.text):
                    pairs.setdefault(both, (other.id, bullet.id))
        return SimilarBullets(related=related, pairs=list(pairs.values())[:MOST_PAIRS])


def _as_bullet(playbook: Playbook, outcome: AnsweredRow, advice: Advice) -> Add:
    """A rule for another choice does not get the question, or it would seem to answer it."""
    label, named = right_choice(playbook, outcome.row), playbook.choices_in(advice.lesson)
    questions = () if label and named and label not in named else _question(outcome)
    return Add(section=advice.section, text=advice.lesson, questions=questions)


def _credited(playbook: Playbook, outcome: AnsweredRow) -> list[str]:
    """The bullets that a right answer used. One that names only other choices did not help."""
    label = right_choice(playbook, outcome.row)
    return [
        bullet.id
        for bullet in outcome.shown
        if bullet.id in outcome.candidate.used
        and (not label or label in (playbook.choices_in(bullet.text) or {label}))
    ]


def _tags(playbook: Playbook, outcome: AnsweredRow, reflection: Reflection | None) -> list[Tag]:
    credited = _credited(playbook, outcome) if outcome.is_right else []
    tags = [Tag(id=id, helpful=1, questions=_question(outcome)) for id in credited]
    if reflection:
        tags += [Tag(id=id, helpful=1) for id in reflection.helpful if id not in credited]
        tags += [Tag(id=id, harmful=1) for id in reflection.harmful if id not in credited]
    return tags


def _question(outcome: AnsweredRow) -> tuple[str]:
    return (outcome.row.question[:LONGEST_QUESTION],)
