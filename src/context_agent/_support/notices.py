"""What a reader of files assumed or left out, on its way to whichever front the user is at."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

# Files are read before there is a run to carry events, and from threads that a job starts.
_listener: ContextVar[Callable[[str], object]] = ContextVar("listener", default=warnings.warn)


def notify(message: str) -> None:
    """Tell the user. Where no front listens, as in a script, it is a `UserWarning`."""
    _listener.get()(message)


@contextmanager
def notices_to(listener: Callable[[str], object]) -> Iterator[None]:
    """Within this block the listener gets each notice once, however often a file is read."""
    token = _listener.set(cache(listener))
    try:
        yield
    finally:
        _listener.reset(token)
