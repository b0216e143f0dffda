"""The two streams. Standard output carries the result alone, and all else is said on the other."""

import re
import signal
import sys

from rich.console import Console
from rich.text import Text

from ..models import keys

console = Console(stderr=True, highlight=False, markup=False, emoji=False)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Someone else's words, which must not steer the terminal."""
    return Text(_CONTROLS.sub("\ufffd", keys.redact(text)), style=style)


def say(message: str, style: str = "") -> None:
    console.print(plain(message, style), soft_wrap=True)


def put(result: str) -> None:
    """Print a result, exactly as it is unless a terminal would obey it."""
    if result:
        result = plain(result).plain if sys.stdout.isatty() else result
        print(result, end="" if result.endswith("\n") else "\n", flush=True)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(warning: str) -> bool:
    """Ask on a terminal. Elsewhere the answer is no."""
    if not can_ask():
        return False
    say(warning, style="yellow")
    # A running event loop only takes note of Ctrl-C, and the question would go on waiting.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupted = False
    try:
        return console.input("Go on? [y/N] ", markup=False).strip().lower() in ("y", "yes")
    except (EOFError, KeyboardInterrupt) as stop:
        interrupted = isinstance(stop, KeyboardInterrupt)
        return False
    finally:
        signal.signal(signal.SIGINT, handler)
        if interrupted:
            signal.raise_signal(signal.SIGINT)
