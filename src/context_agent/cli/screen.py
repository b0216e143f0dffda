"""The two streams. Standard output carries the result alone, and all else is said on the other."""

import signal
import sys
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from .._support.errors import Interrupted
from ..app.verdict_text import printable

console = Console(stderr=True, highlight=False, markup=False, emoji=False)


def plain(text: str, style: str = "") -> Text:
    """Someone else's words, which must not steer the terminal."""
    return Text(printable(text), style=style)


def say(message: str, style: str = "") -> None:
    console.print(plain(message, style), soft_wrap=True)


def warn(message: str) -> None:
    say(message, "yellow")


def put(result: str) -> None:
    """Print a result, exactly as it is unless a terminal would obey it."""
    if result:
        result = plain(result).plain if sys.stdout.isatty() else result
        print(result, end="" if result.endswith("\n") else "\n", flush=True)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(warning: str) -> bool:
    """Ask on a terminal. Elsewhere the answer is no. Ctrl-C is no answer, and raises."""
    if not can_ask():
        return False
    say(warning, style="yellow")
    # A running event loop only takes note of Ctrl-C, and the question would go on waiting.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            return console.input("Go on? [y/N] ", markup=False).strip().lower() in ("y", "yes")
    except EOFError:
        return False
    finally:
        signal.signal(signal.SIGINT, handler)
    signal.raise_signal(signal.SIGINT)
    raise Interrupted("The run was interrupted.")
