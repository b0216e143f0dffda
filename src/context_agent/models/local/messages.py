"""What a process and its worker tell each other, as one line of JSON each."""

from collections.abc import Callable

from pydantic import Field

from context_agent._support.frozen import Frozen

Progress = Callable[[str, float | None], None]
"""Takes what is happening, and the fraction of it that is done if that is known."""


class Order(Frozen):
    name: str
    context_tokens: int
    threads: int | None


class Step(Frozen):
    message: str
    fraction: float | None


class Failure(Frozen):
    error: str


class Server(Frozen):
    """An OpenAI-compatible server on loopback."""

    base_url: str
    api_key: str = Field(repr=False)
    context_tokens: int


Report = Step | Failure | Server
