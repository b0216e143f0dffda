"""Watching a response's body as it arrives, to bound its size and keep an error's details."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from contextvars import ContextVar

import httpx2
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.models import Model

LARGEST_BYTES = 5_000_000
"""Ten times the text of the longest answer that we allow."""
STREAM_OVERHEAD = 10
"""A stream wraps each token in an envelope of its own."""

_responses: ContextVar[list[httpx2.Response] | None] = ContextVar("responses", default=None)


class TooLarge(Exception):
    """The body passed `LARGEST_BYTES`, and the rest was not read."""


@contextmanager
def watched(model: Model) -> Iterator[None]:
    """Raises `TooLarge` for a response in the block. Other uses of the client are left alone."""
    # No SDK has a limit on size or a public way to its HTTP client, and pydantic-ai replaces that
    # client between runs. This is where the SDKs of OpenAI, Anthropic and Groq keep it.
    client = getattr(getattr(model, "client", None), "_client", None)
    hooks = getattr(client, "event_hooks", {}).get("response", [])
    if _bound not in hooks:
        hooks.append(_bound)
    responses: list[httpx2.Response] = []
    token = _responses.set(responses)
    try:
        yield
    except ModelAPIError as error:
        # Of an error inside HTTP 200, pydantic-ai keeps only the message.
        if isinstance(error.body, str) and responses and responses[-1].is_success:
            with suppress(ValueError, LookupError, TypeError, httpx2.ResponseNotRead):
                error.body = responses[-1].json()["error"]
        raise
    finally:
        _responses.reset(token)


async def _bound(response: httpx2.Response) -> None:
    if (responses := _responses.get()) is None:
        return
    responses.append(response)
    is_stream = "event-stream" in response.headers.get("content-type", "")
    largest, read = LARGEST_BYTES * (STREAM_OVERHEAD if is_stream else 1), response.aiter_bytes

    async def read_up_to_the_limit(chunk_size: int | None = None) -> AsyncGenerator[bytes]:
        size = 0  # After decompression, since that is what takes memory.
        async with aclosing(read(chunk_size)) as chunks:
            async for chunk in chunks:
                if (size := size + len(chunk)) > largest:
                    raise TooLarge
                yield chunk

    response.aiter_bytes = read_up_to_the_limit  # type: ignore[method-assign]
