"""Verdicts as plain text, which is the same in a file and on a terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._support import keys

if TYPE_CHECKING:
    from ..core.criteria import Verdict

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without keys, and without the characters that would steer a terminal."""
    return _CONTROLS.sub("\ufffd", keys.redact(text))


def verdicts_text(verdicts: Sequence["Verdict"]) -> str:
    lines = []
    for verdict in verdicts:
        reason = verdict.reason.replace("\n", "\n      ")
        lines.append(f"{verdict.status:<5} {verdict.criterion} ({verdict.basis}): {reason}")
        lines += [f"      - {' '.join(str(repair).split())}" for repair in verdict.repairs]
        if verdict.quote and not verdict.repairs:
            lines.append(f'      "{" ".join(verdict.quote.split())}"')
    return printable("\n".join(lines)).rstrip()
