"""An example tool factory: the sums and dates that a writer would otherwise guess.

Set CONTEXT_AGENT_TOOL_FACTORIES=context_agent.plugin_examples:build_example_runtime_plugins
"""

import ast
import operator
import re
import statistics
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Context, Decimal, Inexact
from fractions import Fraction

from pydantic_ai import FunctionToolset, Tool
from pydantic_ai.exceptions import ToolFailed

from .core.connection import Connection

MAX_CHARACTERS = 500
MAX_BITS = 3000
"""Of any number along the way: about 900 digits."""
SHOWN_DIGITS = 28
_SYMBOLS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "$": "", "€": "", "£": ""})
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])")
_PERCENT = re.compile(r"([\d.]+)\s*%(?!\s*[\d(.])")
_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def build_example_runtime_plugins() -> dict[str, Connection]:
    return {
        "calculator": _read_only(
            "Exact arithmetic, percentages, and the sum, mean and median of a list of numbers.",
            calculate,
            summarize_numbers,
        ),
        "calendar": _read_only(
            "Today's date, weekdays, the days between two dates, and a date some days away.",
            today,
            days_between,
            add_days,
        ),
    }


def _read_only(description: str, *functions: Callable[..., object]) -> Connection:
    tools = [Tool(function, metadata={"read_only": True}) for function in functions]
    return Connection(FunctionToolset(tools), description)


def calculate(expression: str) -> str:
    """Work out arithmetic exactly.

    Args:
        expression: Numbers with + - * / ^ % and brackets, such as (1200 - 950) * 15%
    """
    if len(expression) > MAX_CHARACTERS:
        raise ToolFailed(f"Give at most {MAX_CHARACTERS} characters.")
    plain = _GROUPED.sub(lambda number: number[0].replace(",", ""), expression.translate(_SYMBOLS))
    plain = _PERCENT.sub(r"(\1/100)", " ".join(plain.split()))
    try:
        return _shown(_value(ast.parse(plain, mode="eval").body, plain))
    except ZeroDivisionError:
        raise ToolFailed("That divides by zero.") from None
    except (SyntaxError, ValueError, RecursionError):
        raise ToolFailed("Use only numbers, + - * / ^ % and brackets, as in 2.5 * 4%.") from None


def _value(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant():
            # From the digits as typed: Python has already rounded 0.1 to a float.
            digits = ast.get_source_segment(source, node) or ""
            if not re.fullmatch(r"[\d.]+([eE][+-]?\d{1,3})?", digits):
                raise ValueError(digits)
            value = Fraction(digits)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            value = _value(operand, source) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, ast.Pow(), right):
            base, power = _value(left, source), _value(right, source)
            if power.denominator != 1:
                raise ToolFailed("A power must be a whole number.")
            _refuse_over((_bits(base) - 1) * abs(power.numerator))
            value = base**power.numerator
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_value(left, source), _value(right, source))
        case _:
            raise ValueError(source)
    _refuse_over(_bits(value))
    return value


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _refuse_over(bits: int) -> None:
    if bits > MAX_BITS:
        raise ToolFailed("That needs a number with too many digits.")


def _shown(number: Fraction) -> str:
    if number.denominator == 1:
        return str(number)
    context = Context(prec=SHOWN_DIGITS)
    digits = context.divide(number.numerator, number.denominator)
    return f"about {digits:.12g}" if context.flags[Inexact] else f"{digits:f}"


def summarize_numbers(numbers: list[float]) -> dict[str, str]:
    """Give the count, sum, mean, median, least, greatest and standard deviation of numbers.

    Args:
        numbers: Such as [12, 15.5, 9]
    """
    if not numbers or not all(Decimal(number).is_finite() for number in numbers):
        raise ToolFailed("Give one or more finite numbers.")
    exact = [Fraction(str(number)) for number in numbers]
    summary = {
        "count": str(len(exact)),
        "sum": _shown(sum(exact, Fraction())),
        "mean": _shown(statistics.mean(exact)),
        "median": _shown(statistics.median(exact)),
        "least": _shown(min(exact)),
        "greatest": _shown(max(exact)),
    }
    if len(exact) > 1:
        deviation = statistics.stdev(Decimal(str(number)) for number in numbers)
        summary["sample standard deviation"] = f"about {deviation:.6g}"
    return summary


def today() -> str:
    """Give today's date and weekday."""
    return _with_weekday(date.today())


def days_between(start: str, end: str) -> str:
    """Count the days from one date to another.

    Args:
        start: As YYYY-MM-DD
        end: As YYYY-MM-DD
    """
    first, last = _date(start), _date(end)
    return f"{(last - first).days} days from {_with_weekday(first)} to {_with_weekday(last)}"


def add_days(start: str, days: int) -> str:
    """Give the date and weekday that is some days after a date.

    Args:
        start: As YYYY-MM-DD
        days: Negative for an earlier date, and 0 for the weekday of the date itself
    """
    try:
        return _with_weekday(_date(start) + timedelta(days=days))
    except OverflowError:
        raise ToolFailed("That is outside the years 1 to 9999.") from None


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise ToolFailed(f"{text!r:.40} is not a date. Write it as YYYY-MM-DD.") from None


def _with_weekday(day: date) -> str:
    return f"{day:%A} {day.isoformat()}"
