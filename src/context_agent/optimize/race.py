"""Where a candidate stands against the best prompt, when it has answered only some of the rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, zip_longest

from ..core.optimization import RowAnswer

FAILURES_FIRST = 6
"""So many of the rival's failures open a race. Then its passes and failures take turns."""


@dataclass(frozen=True)
class Tally:
    """How often something happened on one kind of row, with a Beta(1, `doubt`) prior."""

    happened: int
    tried: int
    left: int
    doubt: float

    @property
    def expected(self) -> float:
        """How often it will have happened in the end."""
        return self.happened + self.left * (1 + self.happened) / (1 + self.doubt + self.tried)

    def chances(self) -> list[float]:
        """Of its happening 0, 1, 2... more times: the beta-binomial distribution."""
        a, b, n = 1 + self.happened, self.doubt + self.tried - self.happened, self.left
        return [
            math.exp(_log_beta(a + k, b + n - k) - _log_beta(a, b) - _log_beta(k + 1, n - k + 1))
            / (n + 1)
            for k in range(n + 1)
        ]


@dataclass(frozen=True)
class Standing:
    """A candidate wins by fixing more of its rival's failures than it breaks of its passes."""

    fixes: Tally
    breaks: Tally
    to_run: list[str]
    """The rows that it has not answered, the most telling first."""

    @property
    def can_win(self) -> bool:
        return self.fixes.happened + self.fixes.left > self.breaks.happened

    @property
    def expected_lead(self) -> float:
        return self.fixes.expected - self.breaks.expected

    @property
    def chance(self) -> float:
        """Of being ahead when all rows are answered."""
        lead = self.fixes.happened - self.breaks.happened
        at_most = list(accumulate(self.breaks.chances()))
        return sum(
            chance * at_most[min(lead + more - 1, self.breaks.left)]
            for more, chance in enumerate(self.fixes.chances())
            if lead + more > 0
        )

    def __str__(self) -> str:
        return (
            f"it fixed {self.fixes.happened} of {self.fixes.tried} failures "
            f"and broke {self.breaks.happened} of {self.breaks.tried} passes"
        )


def standing(
    answers: Mapping[str, RowAnswer], rival: Mapping[str, RowAnswer], rows: Sequence[str]
) -> Standing:
    """A row that could not be scored never counts in the candidate's favour."""
    failures = [id for id in rows if rival[id].status == "FAIL"]
    passes = [id for id in rows if rival[id].status == "PASS"]
    fixed = [answers[id].status == "PASS" for id in failures if id in answers]
    broken = [answers[id].status != "PASS" for id in passes if id in answers]
    in_turn = chain.from_iterable(zip_longest(passes, failures[FAILURES_FIRST:]))
    order = dict.fromkeys([*failures[:FAILURES_FIRST], *filter(None, in_turn), *rows])
    # Before any answer, it is expected to fix a third of the failures and to break as many passes.
    care = max(3 * len(passes) / max(len(failures), 1) - 1, 2)
    return Standing(
        Tally(sum(fixed), len(fixed), len(failures) - len(fixed), doubt=2),
        Tally(sum(broken), len(broken), len(passes) - len(broken), doubt=care),
        [id for id in order if id not in answers],
    )


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
