"""Decides what each rollout is spent on, and which prompt is the best. It calls no model.

The seed answers the validation rows. Then, round by round, a parent answers a few training rows,
the proposer reads its failures, and the candidates race the best prompt on the validation rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .._support.errors import InputError
from ..core.optimization import Fate, RowAnswer
from .race import Standing, standing
from .split import Split

WAVE = 8
"""The rows that a candidate answers before it is looked at again."""
PROBE = 16
"""The training rows that a parent answers in each round, to give the proposer failures to read."""
UNLIKELY = 0.2
"""A candidate with less chance than this to win is dropped."""
ROLLOUTS_A_ROUND = 50
FEWEST_ROUNDS = 3


@dataclass(eq=False)
class Entrant:
    """A prompt in the search. `TriedPrompt` is its record, and explains the fields."""

    number: int
    text: str
    parent: "Entrant | None" = None
    change: str = ""
    fate: Fate = "undecided"
    reason: str = ""
    removed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    answers: dict[str, RowAnswer] = field(default_factory=dict)
    accepted_at: int | None = None
    rounds_as_parent: int = 0

    def right(self, rows: Iterable[str]) -> set[str]:
        return {id for id in rows if id in self.answers and self.answers[id].status == "PASS"}

    def wrong(self, rows: Iterable[str]) -> list[str]:
        return [id for id in rows if id in self.answers and self.answers[id].status == "FAIL"]

    def unanswered(self, rows: Iterable[str]) -> list[str]:
        return [id for id in dict.fromkeys(rows) if id not in self.answers]


Wave = list[tuple[Entrant, str]]
"""Prompts, each with a row to run it on."""


class Search:
    def __init__(self, seed: str, split: Split, budget: int) -> None:
        self.split, self.budget = split, budget
        self.seed = self.best = Entrant(0, seed, fate="seed")
        self.entrants = [self.seed]
        self.most_rounds = max(budget // ROLLOUTS_A_ROUND, FEWEST_ROUNDS)
        self._deciding = list(dict.fromkeys([*split.required, *split.validation]))
        self._opening = self.seed.unanswered([*self._deciding, *list(split.training)[:WAVE]])
        if budget < (fewest := len(self._opening) + len(self._deciding)):
            raise InputError(
                f"{budget:,} rollouts are too few to score the prompt and one candidate.",
                f"Raise {{rollouts}} to at least {fewest:,}, or mark fewer rows as required.",
            )

    @property
    def spent(self) -> int:
        return sum(id not in self.split.test for e in self.entrants for id in e.answers)

    @property
    def rounds(self) -> int:
        return sum(entrant.rounds_as_parent for entrant in self.entrants)

    def next_step(self) -> Wave | Entrant | None:
        """Rows to run, or a parent for which to propose changes, or `None` at the end."""
        if rows := self.seed.unanswered(self._opening):
            return [(self.seed, id) for id in rows]
        if self._racing:
            runner = self._runner()
            return [(runner, id) for id in self._to_run(runner)[:WAVE]]
        if self.rounds < self.most_rounds and self._left >= len(self._contest):
            parent = self._parent()
            if rows := self._probe(parent):
                return [(parent, id) for id in rows]
            if self.best.wrong(self._contest) and self._left >= len(self._contest):
                return parent
        finalists = dict.fromkeys([self.seed, self.best])
        return [(e, id) for e in finalists for id in e.unanswered(self.split.test)] or None

    def settle(self) -> list[Entrant]:
        """Accept or drop each candidate whose race is decided, and return those."""
        racing = self._racing
        for entrant in racing:
            if not self._to_run(entrant) and not self._why_out(entrant):
                entrant.fate, entrant.reason = "accepted", str(self._standing(entrant))
                self.best, entrant.accepted_at = entrant, self.spent
        for entrant in self._racing:
            if reason := self._why_out(entrant):
                entrant.fate, entrant.reason = "dropped", reason
        return [entrant for entrant in racing if entrant.fate != "undecided"]

    def validation_score(self, entrant: Entrant) -> int | None:
        rows = self.split.validation
        return None if entrant.unanswered(rows) else len(entrant.right(rows))

    @property
    def pool(self) -> list[Entrant]:
        """The best prompt, and each other that is right on some row on which the best is wrong."""
        failures = self.best.wrong(self.best.answers.keys() - self.split.test.keys())
        return [e for e in self.entrants if e is self.best or e.right(failures)]

    @property
    def _left(self) -> int:
        return self.budget - self.spent

    @property
    def _racing(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.fate == "undecided"]

    @property
    def _contest(self) -> list[str]:
        """The rows of a race. Once none of them is left to win, training rows break the tie."""
        if self.best.wrong(self._deciding):
            return self._deciding
        tried = (id for id in self.split.training if id in self.best.answers)
        return list(dict.fromkeys([*self._deciding, *tried]))

    def _standing(self, entrant: Entrant) -> Standing:
        return standing(entrant.answers, self.best.answers, self._contest)

    def _to_run(self, entrant: Entrant) -> list[str]:
        evidence = (id for rows in entrant.removed.values() for id in rows)
        return entrant.unanswered([*evidence, *self._standing(entrant).to_run])

    def _why_out(self, entrant: Entrant) -> str:
        best, stands, validation = self.best, self._standing(entrant), self.split.validation
        to_run = self._to_run(entrant)
        for rows in entrant.removed.values():
            if not entrant.unanswered(rows) and not entrant.right(rows):
                return "it removes a part of the prompt, and still fails the rows that it blamed"
        if best.right(self.split.required) - entrant.right(self.split.required) - set(to_run):
            return "it fails a required row"
        at_best = len(entrant.right(validation)) + len(entrant.unanswered(validation))
        if not stands.can_win or at_best < len(best.right(validation)):
            return f"it cannot beat prompt {best.number}: {stands}"
        if len(to_run) > self._left:
            return "too few rollouts were left to score it"
        if to_run and stands.fixes.tried and stands.chance < UNLIKELY:
            return f"it is unlikely to beat prompt {best.number}: {stands}"
        return ""

    def _runner(self) -> Entrant:
        """Each candidate gets one wave, if the leader can spare it. After that the leader runs."""
        begun = [entrant for entrant in self._racing if entrant.answers]
        waiting = [entrant for entrant in self._racing if not entrant.answers]
        if not begun:
            return waiting[0]
        leader = max(begun, key=lambda e: (self._standing(e).expected_lead, -len(e.text)))
        return waiting[0] if waiting and self._left - WAVE >= len(self._to_run(leader)) else leader

    def _parent(self) -> Entrant:
        """The best, until it has been edited in vain so often that a close second gets a turn."""
        scores = {e: score for e in self.pool if (score := self.validation_score(e)) is not None}
        return max(scores, key=lambda e: (scores[e] - e.rounds_as_parent, e is self.best))

    def _probe(self, parent: Entrant) -> list[str]:
        """Training rows for the parent to answer, first those that other prompts got wrong."""
        training = self.split.training
        unanswered = parent.unanswered(training)
        wanted = PROBE * parent.rounds_as_parent + (WAVE if parent is self.seed else PROBE)
        due = wanted - (len(training) - len(unanswered))
        if not parent.wrong(training):
            # With nothing to read it looks further, and to the end if no failure is known at all.
            due = due + PROBE if self.best.wrong(self._deciding) else PROBE
        # A poor seed fails everywhere, which says nothing about a row.
        others = self.entrants[1:]
        hard = {id for other in others for id in other.wrong(other.answers)}
        easy = {id for other in others for id in other.right(other.answers)}
        unanswered.sort(key=lambda id: (id not in hard, id in easy))
        spare = self._left - len(self._contest) - 2 * WAVE
        return unanswered[: max(min(due, spare), 0)]
