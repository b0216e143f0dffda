"""A batch's summary in words, for the terminal and the report alike."""

from ..core.state import why_stopped
from .item import Item
from .summary import BatchSummary, as_run


def share(part: int, whole: int) -> str:
    """A percentage that is never rounded up to 100% or down to 0%."""
    if not whole:
        return "-"
    percent = round(100 * part / whole)
    return f"{min(max(percent, 1), 99) if 0 < part < whole else percent}%"


def outcome(result: BatchSummary) -> str:
    rest = {"failed": result.failed, "in error": result.errors, "unfinished": result.unfinished}
    said = (
        f"{result.passed:,} of {items(result.total)} passed ({share(result.passed, result.total)})"
    )
    said += "".join(f", {count:,} {words}" for words, count in rest.items() if count) + "."
    if result.stop_reason == "completed":
        return said
    return f"{said} {why_stopped(as_run(result))}"


def items(count: int) -> str:
    return f"{count:,} item{'s' * (count != 1)}"


def failing(item: Item) -> str:
    return ", ".join(verdict.criterion for verdict in item.failures)
