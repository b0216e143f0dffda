"""How long one call may wait for a model, and telling the user that it is waiting."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import anyio

from .._support.errors import ModelFault
from ..events import Waiting, Watcher

TELL_EVERY = 15.0
"""Seconds."""


@dataclass
class Deadline:
    """One clock over a call's attempts. It stands still while the call waits for its turn.

    An HTTP client's timeout starts again at each byte, so a server that trickles never meets it.
    """

    model: str
    seconds: float
    tell: Watcher
    _used: float = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises `ModelFault` when the time is up."""
        began, telling = time.monotonic(), asyncio.create_task(self._keep_telling())
        try:
            with anyio.move_on_after(self.seconds - self._used) as scope:
                yield
        finally:
            telling.cancel()
            self._used += time.monotonic() - began
        if scope.cancelled_caught:
            raise ModelFault(
                f"{self.model} did not finish its answer within {self.seconds:,.10g} s.",
                "Check the server, or raise {timeout} if the model is slow.",
            )

    async def _keep_telling(self) -> None:
        waited = self._used
        while True:
            await asyncio.sleep(TELL_EVERY)
            waited += TELL_EVERY
            self.tell(Waiting(model=self.model, seconds=waited, timeout=self.seconds))
