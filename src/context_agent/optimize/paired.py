"""Whether one prompt really does better than another on the same rows."""

import math
from collections.abc import Iterable, Mapping
from statistics import NormalDist

from ..core.optimization import PairedComparison, Part, RowAnswer

FALSE_CLAIMS = 0.025
"""The most chance of claiming a gain where there is none: one tail of a 95% interval."""


def compare(
    before: Mapping[str, RowAnswer],
    after: Mapping[str, RowAnswer],
    rows: Iterable[str],
    part: Part,
    chosen_among: int = 1,
) -> PairedComparison:
    """The best of several candidates looks better than it is, so each gets a share of the risk.

    That is Bonferroni's correction. A gain is shown by the exact sign test on the rows that differ.
    """
    pairs = {id: (before[id].status, after[id].status) for id in rows}
    pairs = {id: pair for id, pair in pairs.items() if "ERROR" not in pair}
    won = tuple(id for id, pair in pairs.items() if pair == ("FAIL", "PASS"))
    lost = tuple(id for id, pair in pairs.items() if pair == ("PASS", "FAIL"))
    risk = FALSE_CLAIMS / chosen_among
    low, high = _interval(len(won), len(lost), len(pairs), risk)
    if _chance_by_luck(len(won), len(lost)) > risk:  # With few rows the interval is too hopeful.
        low = min(low, 0)
    return PairedComparison(
        part=part,
        rows=len(pairs),
        before=sum(first == "PASS" for first, _ in pairs.values()),
        after=sum(second == "PASS" for _, second in pairs.values()),
        won=won,
        lost=lost,
        chosen_among=chosen_among,
        interval=(low, high),
        gain_is_shown=low > 0,
    )


def in_words(comparison: PairedComparison) -> str:
    c, (low, high) = comparison, comparison.interval
    choice = f", allowing for the choice among {c.chosen_among} candidates" * (c.chosen_among > 1)
    return (
        f"On {c.rows:,} {c.part} rows: {c.before:,} right before, {c.after:,} after "
        f"({len(c.won):,} won, {len(c.lost):,} lost). "
        f"95% interval of the change{choice}: {low * 100:+.0f} to {high * 100:+.0f} points."
    )


def _chance_by_luck(won: int, lost: int) -> float:
    """That of so many wins or more, if each row that differs were a toss of a coin."""
    differ = won + lost
    return sum(math.comb(differ, wins) for wins in range(won, differ + 1)) / (1 << differ)


def _interval(won: int, lost: int, rows: int, risk: float) -> tuple[float, float]:
    """Bonett and Price's interval for a difference of paired proportions."""
    up, down = (won + 1) / (rows + 2), (lost + 1) / (rows + 2)
    deviation = math.sqrt((up + down - (up - down) ** 2) / (rows + 2))
    spread = NormalDist().inv_cdf(1 - risk) * deviation
    return max(up - down - spread, -1), min(up - down + spread, 1)
