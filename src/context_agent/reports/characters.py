"""Replaces characters that XML forbids, UTF-8 cannot hold, or a terminal would obey."""

import re

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400


def printable(text: str) -> str:
    """The text with a visible stand-in for each such character, such as ␛ for Escape."""
    return _UNPRINTABLE.sub(
        lambda found: chr(_CONTROL_PICTURES + ord(found[0])) if found[0] < " " else "\ufffd", text
    )
