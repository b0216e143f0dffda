"""What a batch tells its watcher while it runs."""

import time
from dataclasses import dataclass, field

from .. import events
from ..core.state import Usage
from .item import Item
from .records import BatchState

TALLY_SECONDS = 0.5
NOTICE_SECONDS = 10.0


class BatchProgress(events.Progress):
    done: int
    total: int


@dataclass
class ProgressReporter:
    watcher: events.Watcher | None
    total: int = 0
    to_do: int = 0
    _before: Usage = field(default_factory=Usage)
    _began: float = 0
    _told_left: int | None = None
    _next_tally: float = 0
    _next_notice: float = 0

    def tell(self, event: events.Event) -> None:
        if self.watcher:
            self.watcher(event)

    def overhear(self, event: events.Event) -> None:
        """Watches each run. When many meet the same fault, one notice now and then is enough."""
        if isinstance(event, events.Started | events.Loading):
            self.tell(event)
        elif isinstance(event, events.Notice) and time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + NOTICE_SECONDS
            self.tell(event)

    def begin(self, total: int, to_do: int, standing: BatchState) -> None:
        self.total, self.to_do = total, to_do
        self._before, self._began = standing.spent, time.monotonic()
        self.tally(standing)

    def name_if_bad(self, item: Item) -> None:
        if item.error:
            self.tell(events.Notice(message=f"{item.name}: {item.error}"))

    def tally(self, standing: BatchState) -> None:
        left = self.to_do - standing.settled
        if left == self._told_left or (left and time.monotonic() < self._next_tally):
            return
        self._told_left, self._next_tally = left, time.monotonic() + TALLY_SECONDS
        done, seconds = self.total - left, time.monotonic() - self._began
        message = f"{done:,} of {self.total:,} items"
        if left and standing.settled:
            message += _forecast(
                left / standing.settled, seconds, self._before, standing.settled_for
            )
        self.tell(BatchProgress(message=message, usage=standing.spent, done=done, total=self.total))


def _forecast(still: float, seconds: float, before: Usage, done: Usage) -> str:
    """If what is left is `still` times what this sitting has done."""
    said = f", about {duration(seconds * still)} left"
    if done.cost:
        return f"{said}, ${(before.cost or 0) + done.cost * (1 + still):,.2f} in all"
    if done.tokens:
        return f"{said}, {before.tokens + done.tokens * (1 + still):,.0f} tokens in all"
    return said


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
