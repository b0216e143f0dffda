"""One HTTP GET, within limits of time, size and destination."""

import codecs
from contextlib import suppress
from dataclasses import dataclass

import anyio
import httpx2

from .._support import keys
from .._support.addresses import is_loopback, local_only
from .._support.errors import ConnectionFault, InputError

MAX_BYTES = 20_000_000
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5


class TooLarge(InputError):
    """The answer is over the limit, and was read no further."""


@dataclass(frozen=True)
class Download:
    url: httpx2.URL
    """After any redirects."""
    status: int
    media_type: str
    charset: str | None
    body: bytes


def recoded(data: bytes, charset: str | None) -> bytes:
    """In UTF-8, unless the label is a Western one, which servers put on anything by default."""
    with suppress(LookupError, ValueError):
        if charset and codecs.lookup(charset).name not in ("iso8859-1", "cp1252"):
            return data.decode(charset).encode()
    return data


def address(text: str, setting: str = "A URL") -> httpx2.URL:
    """Raises `InputError`, without repeating a text that may hold a password."""
    try:
        url = httpx2.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    except (httpx2.InvalidURL, UnicodeError):
        pass
    raise InputError(f"{setting} must be a full address that starts with http:// or https://.")


def shown(url: httpx2.URL) -> str:
    """Without the user, the password and the query, where a key may go by any name."""
    bare = str(url.copy_with(userinfo=b"", query=None, fragment=None)).partition(";")[0]
    return keys.redact(bare + ("?…" if url.query else ""))


def same_origin(one: httpx2.URL, other: httpx2.URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def refuse_if_local_only(url: httpx2.URL) -> None:
    if local_only() and not is_loopback(str(url)):
        raise InputError(
            f"CONTEXT_AGENT_LOCAL_ONLY is set, and {shown(url)} is not on this machine. "
            "Download the data, and give the file."
        )


def client_for(url: httpx2.URL, headers: dict[str, str] | None = None) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        headers={"User-Agent": "context-agent", **(headers or {})},
        timeout=None,  # `get` limits the whole exchange, which a trickle of bytes cannot prolong.
        trust_env=not is_loopback(str(url)),  # A proxy would carry it off this machine.
    )


async def get(client: httpx2.AsyncClient, url: httpx2.URL, *, stay: bool = False) -> Download:
    """Raises `ConnectionFault` or `InputError`. With `stay`, no redirect may leave the origin."""
    try:
        with anyio.fail_after(MAX_SECONDS):
            return await _follow(client, url, stay)
    except TimeoutError:
        raise ConnectionFault(
            f"{shown(url)} did not answer within {MAX_SECONDS:g} s. Try again later."
        ) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # Other errors may quote a header or a URL.
        cause = str(error) if isinstance(error, httpx2.ConnectError) else type(error).__name__
        raise ConnectionFault(
            f"Cannot reach {shown(url)} ({keys.redact_message(cause)}). "
            "Check the address, and that the server is running."
        ) from None


async def _follow(client: httpx2.AsyncClient, url: httpx2.URL, stay: bool) -> Download:
    request = client.build_request("GET", url)
    for _ in range(MAX_REDIRECTS + 1):
        refuse_if_local_only(request.url)
        response = await client.send(request, stream=True)
        try:
            if response.next_request is None:
                return await _read(response, shown(url))
        finally:
            await response.aclose()
        request = response.next_request
        inward = is_loopback(str(request.url)) and not is_loopback(str(url))
        if inward or (stay and not same_origin(request.url, url)):
            raise ConnectionFault(
                f"{shown(url)} redirects to {shown(request.url)}, which is not followed. "
                "If you trust that address, use it instead."
            )
    raise ConnectionFault(
        f"{shown(url)} redirects more than {MAX_REDIRECTS} times. Check the address."
    )


async def _read(response: httpx2.Response, name: str) -> Download:
    too_large = TooLarge(f"{name} sends more than {MAX_BYTES / 1e6:g} MB. Ask for a part of it.")
    length = response.headers.get("content-length", "")
    if length.isdecimal() and int(length) > MAX_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            raise too_large
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Download(
        response.url, response.status_code, media_type, response.charset_encoding, bytes(body)
    )
