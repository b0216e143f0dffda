"""The record of optimising a prompt: what was tried, how it answered, and what was gained."""

from typing import Literal

from pydantic import Field

from .._support.frozen import Frozen
from .criteria import Status

Part = Literal["training", "validation", "test"]
Fate = Literal["seed", "accepted", "dropped", "refused", "undecided"]


class AskedRow(Frozen):
    """A row on which some prompt was run."""

    id: str
    """Such as "row 7", "validation 3" or "test 12": its table, and its place there."""
    part: Part
    question: str
    expected: str | None = None
    required: bool = False


class RowAnswer(Frozen):
    """One rollout: what the target said to one row under one prompt."""

    text: str
    status: Status
    """FAIL for a cut-off or empty answer too. ERROR only where scoring could not decide."""
    reason: str


class TriedPrompt(Frozen):
    """The seed, or a candidate that was proposed."""

    number: int
    """Its place among the candidates. The seed is 0."""
    parent: int | None = None
    text: str
    change: str = ""
    """In the proposer's words."""
    fate: Fate
    """`refused` by code before any rollout, `dropped` in the race, or `accepted` as the best."""
    reason: str = ""
    answers: dict[str, RowAnswer] = Field(default_factory=dict)
    """By the id of the row."""
    accepted_at: int | None = None
    """The rollouts that had been spent when it became the best."""
    validation_score: int | None = None
    """Right answers, if it was run on every validation row."""
    removed: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Rules and other parts of the seed that it lacks, each with the rows that showed it wrong."""


class PairedComparison(Frozen):
    """The seed and the best candidate on the same rows."""

    part: Part
    rows: int
    """Those on which both have a verdict."""
    before: int
    after: int
    won: tuple[str, ...]
    lost: tuple[str, ...]
    chosen_among: int
    """How many candidates these rows chose among. The interval is widened for that."""
    interval: tuple[float, float]
    """With 95% confidence, the change in the share of right answers."""
    gain_is_shown: bool


class Optimization(Frozen):
    rows: tuple[AskedRow, ...]
    candidates: tuple[TriedPrompt, ...]
    best: int
    """The number of the candidate that did best in validation."""
    returned: int
    """`best`, or 0 if that did worse than the seed on the test rows."""
    rollouts: int
    """Those of the search. The test rows come on top."""
    rollout_budget: int
    proposer_calls: int
    validation: PairedComparison | None = None
    test: PairedComparison | None = None
    gain_is_shown: bool = False
    """By the test rows if there are any, and otherwise by the validation rows."""
