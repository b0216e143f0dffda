"""Blocking twins of async methods, for scripts, threads and notebooks alike."""

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_loops: dict[int, asyncio.AbstractEventLoop] = {}
_starting = threading.Lock()


def blocking(method: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @functools.wraps(method)
    def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        future = asyncio.run_coroutine_threadsafe(method(*args, **kwargs), _shared_loop())
        try:
            return future.result()
        finally:
            future.cancel()  # On Ctrl-C, so that the run does not go on spending.

    return twin


def _shared_loop() -> asyncio.AbstractEventLoop:
    """One loop for the process, because an agent's connections and limits belong to a loop."""
    with _starting:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="context-agent", daemon=True).start()
        return _loops[os.getpid()]
