"""The addresses of servers, and whether the user allows any but this machine's."""

import ipaddress
import os
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from . import keys
from .errors import InputError


def parsed(base_url: str, setting: str) -> SplitResult:
    """The address, whose keys are hidden from now on. Raises `InputError`.

    `setting` is where it came from: a variable's name, or a setting such as `{base_url}`.
    """
    keys.remember(*keys.in_url(base_url))
    with suppress(ValueError):
        url = urlsplit(base_url)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    raise InputError(
        "That is not a server's full address.",
        f"Write {setting} in the form http://127.0.0.1:8080/v1.",
    )


def is_loopback(base_url: str) -> bool:
    host = urlsplit(base_url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def local_only() -> bool:
    # Anything but a plain no turns it on: a typing slip must not send a record off the machine.
    setting = os.environ.get("CONTEXT_AGENT_LOCAL_ONLY", "")
    return setting.strip().lower() not in ("", "0", "false", "no", "off")
