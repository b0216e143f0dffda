"""Running code that nobody has vouched for, in Monty: no files, network or environment."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial

import regex

from context_agent.checks import splitting
from context_agent.checks.finding import CheckError, clip

SECONDS = 5
"""Of the code's own work."""
SECONDS_IN_ALL = 30
"""With the splitting that it asks for, which Monty's clock leaves out."""
MEMORY = 100_000_000
MOST_SPLITS = 50_000

_WORD_PROPER = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}])?")


def _bare_words(text: str) -> list[str]:
    return [bare for word in splitting.words(text) for bare in _WORD_PROPER.findall(word)]


# Named by a verb, since `words = words(text)` is an error inside a function.
_SPLITTERS = {
    "split_words": _bare_words,
    "split_sentences": splitting.sentences,
    "split_paragraphs": splitting.paragraphs,
    "split_bullets": splitting.bullets,
    "split_lines": splitting.lines,
    "split_characters": splitting.characters,
}


async def run_in_sandbox(code: str, inputs: Mapping[str, object]) -> object:
    """The value of the code's last expression. Raises `CheckError`.

    Each call has a process of its own, so nothing is carried from one text to the next.
    """
    # Not `AsyncMonty`: its threads can abort a Python that exits right after a check.
    return await asyncio.to_thread(_run, code, inputs)


def _run(code: str, inputs: Mapping[str, object]) -> object:
    import pydantic_monty as monty  # Here, so that only a run with such a check loads it.

    limits = monty.ResourceLimits(
        max_feed_duration_secs=SECONDS,
        max_memory=MEMORY,
        max_suspensions=MOST_SPLITS,
        max_total_sleep_secs=0,
    )
    deadline = time.monotonic() + SECONDS_IN_ALL
    offered = {name: partial(_split, split, deadline) for name, split in _SPLITTERS.items()}
    try:
        with monty.Monty() as pool, pool.checkout(limits=limits) as session:
            return session.feed_run(
                code,
                inputs=dict(inputs),
                # Only plain values cross the boundary, so a `Finding` is a dict in there.
                external_lookup={**offered, "Finding": lambda **fields: fields},
                print_callback=lambda stream, text: None,  # Standard output is the result's.
            )
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        place = "".join(f" in line {frame.line}" for frame in error.traceback()[-1:])
        raise CheckError(f"the code raised {clip(error.display('type-msg'), 300)}{place}") from None
    except (monty.MontyError, OSError) as error:
        raise CheckError(f"the sandbox failed: {clip(str(error), 300)}") from error


def _split(split: Callable[[str], list[str]], deadline: float, text: str) -> list[str]:
    if time.monotonic() > deadline:
        raise TimeoutError(f"time limit exceeded: {SECONDS_IN_ALL} s with splitting")
    return split(text)
