"""What a job needs from the command or other front that started it."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..batch.planning import Plan
from ..events import Event
from .delivery import Delivery

if TYPE_CHECKING:
    from .session import Session


class RunWatcher(AbstractContextManager[object, None], Protocol):
    """Is entered for as long as one run lasts, and is called with each of its events."""

    def __call__(self, event: Event) -> None: ...

    def confirm(self, warning: str) -> bool:
        """Whether a tool call that could change things may run."""


class BatchWatcher(RunWatcher, Protocol):
    def approves(self, plan: Plan) -> bool:
        """Show the plan, and say whether the batch may begin. A dry run never begins."""


class Front(Protocol):
    def name_setting(self, setting: str, value: str | None) -> str | None:
        """How this front's user sets it, for the remedies in results and reports."""

    def warn(self, message: str) -> None: ...

    def run_watcher(self, session: "Session") -> RunWatcher: ...

    def batch_watcher(self, session: "Session") -> BatchWatcher: ...

    def skill_delivered(self, delivery: Delivery) -> None:
        """Told of each skill in a folder, as soon as it is done."""

    def enter(self, folder: Path) -> None:
        """Go to where a stored job began, before it goes on: its command checks run there."""
