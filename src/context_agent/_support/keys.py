"""Keeping keys out of messages, reports and the store."""

import os
import re
from urllib.parse import parse_qsl, quote, unquote

from .errors import InputError

MASK = "[key]"
# A shorter key is a placeholder such as "ollama", and hiding it would garble honest text.
REAL_KEY_LENGTH = 12
SHORTEST_KEY = 7
_KEY_ENDINGS = ("API_KEY", "ACCESS_KEY", "_TOKEN")
_KEY_PARAMETER = re.compile(r"key|token|secret|password|sig|code|auth", re.IGNORECASE)
_known: set[str] = set()


def remember(*found: object) -> None:
    """Hide these keys from now on, although no variable holds them."""
    _known.update(key for key in found if isinstance(key, str))


def in_url(url: str) -> list[str]:
    """The credentials that a URL carries."""
    user = re.search(r"://(?:[^/:]*:)?([^/]+)@", url)
    parameters = parse_qsl(url.partition("?")[2])
    named = [value for name, value in parameters if _KEY_PARAMETER.search(name)]
    return [unquote(user[1]), *named] if user else named


def variables() -> dict[str, str]:
    """The keys in the environment, by name."""
    return {
        name: os.environ[name].strip()
        for name in os.environ
        if name.endswith(_KEY_ENDINGS) and os.environ[name].strip()
    }


def redact(text: str, shortest: int = REAL_KEY_LENGTH) -> str:
    """The text without any key that this process knows, as typed or as a URL spells it."""
    for key in sorted({*_known, *variables().values()}, key=len, reverse=True):
        if len(key) >= shortest:
            text = text.replace(key, MASK).replace(quote(key, safe=""), MASK)
    return text


def redact_message(message: str) -> str:
    """For errors, where a garbled word costs less than a short key that slips through."""
    return redact(re.sub(r"(?<=://)[^/\s@]+@", f"{MASK}@", message), shortest=SHORTEST_KEY)


def refuse_in(*texts: str) -> None:
    """A key in the user's text would go to the provider, the store and the report."""
    for name, key in variables().items():
        if len(key) >= REAL_KEY_LENGTH and any(key in text for text in texts):
            raise InputError(f"The text holds the value of {name}. Take the key out first.")
