"""A batch's summary in words, for the terminal and the report alike."""

from ..core.state import STOP_REASONS
from .item import Item
from .result import BatchResult


def share(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    if not whole:
        return "-"
    percent = round(100 * part / whole)
    return f"{min(max(percent, 1), 99) if 0 < part < whole else percent}%"


def outcome(result: BatchResult) -> str:
    rest = {"failed": result.failed, "in error": result.errors, "unfinished": result.unfinished}
    said = (
        f"{result.passed:,} of {items(result.total)} passed ({share(result.passed, result.total)})"
    )
    said += "".join(f", {count:,} {words}" for words, count in rest.items() if count) + "."
    if result.stop_reason == "completed":
        return said
    return f"{said} Stopped because {STOP_REASONS[result.stop_reason]}."


def items(count: int) -> str:
    return f"{count:,} item{'s' * (count != 1)}"


def failing(item: Item) -> str:
    return ", ".join(verdict.criterion for verdict in item.failures)
