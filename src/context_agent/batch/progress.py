"""What a batch tells its watcher while it runs."""

import time
from dataclasses import dataclass, field, replace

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
    """Sends events to the watcher, and limits how often."""

    watcher: events.Watcher | None
    total: int = 0
    to_do: int = 0
    _before: Usage = field(default_factory=Usage)
    _began: float = 0
    _reported_left: int | None = None
    _next_progress: float = 0
    _next_notice: float = 0

    def emit(self, event: events.Event) -> None:
        if self.watcher:
            self.watcher(event)

    def forward(self, event: events.Event) -> None:
        """Pass on a run's event. Many runs can meet the same fault, so notices are thinned out."""
        if isinstance(event, events.Waiting) and event.seconds >= 60:
            event = events.Notice(message=f"A call has {event}.")
        if isinstance(event, events.Started | events.Loading):
            self.emit(event)
        elif isinstance(event, events.Notice) and time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + NOTICE_SECONDS
            self.emit(event)

    def begin(self, total: int, to_do: int, state: BatchState) -> None:
        self.total, self.to_do = total, to_do
        self._before, self._began = state.spent, time.monotonic()
        self.report_progress(state)

    def report_error(self, item: Item) -> None:
        if problem := item.problem:
            self.emit(events.Notice.of(replace(problem, cause=f"{item.name}: {problem.cause}")))

    def report_progress(self, state: BatchState) -> None:
        left = self.to_do - state.settled
        if left == self._reported_left or (left and time.monotonic() < self._next_progress):
            return
        self._reported_left, self._next_progress = left, time.monotonic() + TALLY_SECONDS
        done, seconds = self.total - left, time.monotonic() - self._began
        message = f"{done:,} of {self.total:,} items"
        if left and state.settled:
            message += _forecast(left / state.settled, seconds, self._before, state.settled_for)
        self.emit(BatchProgress(message=message, usage=state.spent, done=done, total=self.total))


def _forecast(still: float, seconds: float, before: Usage, done: Usage) -> str:
    """If what is left is `still` times what was done since this start."""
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
