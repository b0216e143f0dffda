"""The page as the `Front` of the job service."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

from ..app.session import Session
from .live_run import LiveRun
from .wording import as_field


@dataclass(frozen=True)
class PageFront:
    live_runs: Mapping[str, LiveRun]

    def name_setting(self, setting: str, value: str | None) -> str | None:
        return as_field(setting, value)

    def warn(self, message: str) -> None:
        logging.getLogger(__package__).warning(message)

    def run_watcher(self, session: Session) -> LiveRun:
        return self.live_runs[session.run_id]

    def _unsupported(self, _: object) -> NoReturn:
        raise NotImplementedError("The page runs no batch, and never works in a folder.")

    batch_watcher = skill_delivered = enter = _unsupported
