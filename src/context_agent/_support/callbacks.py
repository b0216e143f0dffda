"""Functions that a caller hands in, and what their answers mean."""

import inspect
from collections.abc import Awaitable, Callable

from .errors import InputError

Consent = Callable[[str], bool | Awaitable[bool]]


def agrees(answer: object) -> bool:
    """A coroutine is true to Python whatever it would return, and so is the text "no"."""
    if isinstance(answer, str):
        return answer.strip().lower() in ("y", "yes")
    if inspect.iscoroutine(answer):
        answer.close()
    return bool(answer) and not inspect.isawaitable(answer)


def refuse_async(callback: object, name: str) -> None:
    """For a function that is called where nothing can wait for it, so that it would never run."""
    if any(map(inspect.iscoroutinefunction, (callback, type(callback).__call__))):
        raise InputError(f"`{name}` cannot be async. Give a plain function.")
