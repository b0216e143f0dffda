import pytest
from pydantic_ai.exceptions import ToolFailed

from context_agent.plugin_examples import add_days, calculate, days_between, summarize_numbers


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("($1,200 - 950) × 15%", "37.5"),
        ("2^64", "18446744073709551616"),
        ("-2 ** -2", "-0.25"),
        ("1 / 3", "about 0.333333333333"),
        ("1000 * 1.05^30", "about 4321.94237515"),
        ("1.5e3\n+ 1", "1501"),
        ("200 * 15% - 5", "25"),
    ],
)
def test_arithmetic_is_exact_or_says_that_it_is_not(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    "expression",
    ["", "1/0", "9^9^9", "2^0.5", "1,5 + 2", "7 % 2", "abs(1)", "'a' * 9", "True", "(" * 400],
)
def test_anything_else_is_explained_to_the_model(expression):
    with pytest.raises(ToolFailed):
        calculate(expression)


def test_numbers_are_summarized():
    assert summarize_numbers([0.1, 0.2, 0.6]) == {
        "count": "3",
        "sum": "0.9",
        "mean": "0.3",
        "median": "0.2",
        "least": "0.1",
        "greatest": "0.6",
        "sample standard deviation": "about 0.264575",
    }
    with pytest.raises(ToolFailed):
        summarize_numbers([])


def test_dates_cross_a_leap_day():
    assert add_days("2024-02-28", 2) == "Friday 2024-03-01"
    assert days_between("2024-03-01", "2024-02-28").startswith("-2 days from Friday")
    for start, days in (("01/02/2024", 1), ("2024-01-01", 10**12)):
        with pytest.raises(ToolFailed):
            add_days(start, days)
