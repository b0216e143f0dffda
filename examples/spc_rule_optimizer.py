"""Choose the alarm rules of a control chart, from a CSV file with the columns `value` and `state`.

The rows are in time order: first those that are `stable`, then those known to be `shifted`.
Code replays them under the rules. Rules that fit one history may not fit the next, so try them on
other data before you adopt them.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from prompt_runner import Brief, checked, main, rows, separator
from pydantic import BaseModel, Field, FiniteFloat

from context_agent import InputError, Source

PROMPT = """\
Write alarm rules for this individuals control chart that catch the shift early, with no false \
alarm. A rule fires when `points` of the last `of` samples lie beyond `sigma` on the same side. \
Start from the Western Electric rules, and answer in this form:
{"rules": [{"points": 1, "of": 1, "sigma": 3, "action": "what the operator does"}]}"""

D2 = 1.128
"""The mean range of two normal samples, in standard deviations."""
FEWEST_STABLE = 20
CATCH_WITHIN = 5


class Rule(BaseModel):
    points: int = Field(ge=1)
    of: int = Field(ge=1)
    sigma: FiniteFloat = Field(ge=0)
    action: str = Field(min_length=1)

    def __str__(self) -> str:
        return f"{self.points} of {self.of} beyond {self.sigma:g} sigma"

    def fires(self, history: list[float]) -> bool:
        """The latest sample must be one of the points."""
        side = 1 if history[-1] > 0 else -1
        beyond = [side * z > self.sigma for z in history[-self.of :]]
        return beyond[-1] and sum(beyond) >= self.points


class Rules(BaseModel):
    rules: list[Rule] = Field(min_length=1, max_length=8)


class Chart(NamedTuple):
    """Samples in sigmas from the centre line."""

    stable: list[float]
    shifted: list[float]


def chart_in(text: str) -> Chart:
    header, *samples = rows(text.lower())
    if not {"value", "state"} <= set(header):
        raise ValueError("it needs the columns value and state")
    point = "," if separator(text) == ";" else "."
    # Where the decimal point is a comma, 1.234 may be over a thousand.
    readable = rf"[+-]?\d*([{point}]|\.(?!\d{{3}}$))?\d+(e[+-]?\d\d?)?"
    values, states = [], []
    for number, row in enumerate(samples, 1):
        value, state = row[header.index("value")], row[header.index("state")]
        if not re.fullmatch(readable, value):
            raise ValueError(f"sample {number} has {value!r}, not a number such as 1{point}5")
        if state not in Chart._fields:
            raise ValueError(f"sample {number} is {state!r}, not stable or shifted")
        values.append(float(value.replace(point, ".")))
        states.append(state)
    count = states.count("stable")
    if count < FEWEST_STABLE or set(states[count:]) != {"shifted"}:
        raise ValueError(f"it needs {FEWEST_STABLE} or more stable rows, and then shifted ones")
    centre = fmean(values[:count])
    if not (sigma := fmean(abs(a - b) for a, b in pairwise(values[:count])) / D2):
        raise ValueError("the stable values do not vary")
    scores = [(value - centre) / sigma for value in values]
    return Chart(scores[:count], scores[count:])


def false_alarms(chart: Chart, text: str) -> Iterator[str]:
    for rule in Rules.model_validate_json(text).rules:
        for sample in range(1, len(chart.stable) + 1):
            if rule.fires(chart.stable[:sample]):
                yield f"{rule} fires at stable sample {sample}"


def misses(chart: Chart, text: str) -> Iterator[str]:
    rules = Rules.model_validate_json(text).rules
    histories = [chart.stable + chart.shifted[: n + 1] for n in range(CATCH_WITHIN)]
    if not any(rule.fires(history) for rule in rules for history in histories):
        yield f"no rule fires in the first {CATCH_WITHIN} shifted samples"
    if not any(rule.points == 1 and rule.sigma <= 3 for rule in rules):
        yield "no rule fires on 1 point beyond 3 sigma"


def brief(measurements: Source) -> Brief:
    try:
        chart = chart_in(measurements.text)
    except ValueError as error:
        raise InputError(f"{measurements.name} is not a chart's history: {error}.") from None
    shown = "\n".join(
        f"{state}: {' '.join(f'{z:+.1f}' for z in scores)}"
        for state, scores in chart._asdict().items()
    )
    history = Source(name="The samples in time order, in sigmas from the centre line", text=shown)
    checks = [
        checked("no_false_alarm", "No rule fires while it is stable", partial(false_alarms, chart)),
        checked(
            "catches_the_shift",
            f"A rule fires within {CATCH_WITHIN} shifted samples, and one on a 3 sigma outlier",
            partial(misses, chart),
        ),
    ]
    return Brief(PROMPT, checks, sources=[history], output_format="code")


if __name__ == "__main__":
    main(brief, "fill-weights.csv", __doc__)
