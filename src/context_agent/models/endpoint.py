"""A model together with what we know and learn about it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from ..events import Notice, Watcher

CHARACTERS_PER_TOKEN = 4


def estimate_tokens(*texts: str) -> int:
    return sum(map(len, texts)) // CHARACTERS_PER_TOKEN


class Prices(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float


@dataclass
class Endpoint:
    name: str
    model: Model
    prices: Prices | None = None
    """In place of the published ones."""
    rpm: int | None = None
    context_window: int | None = None
    ask_size: Callable[[], float | None] = lambda: None
    may_reason: bool = True
    """False where reasoning is known to be off."""
    takes_schemas: bool = True
    """Until a refusal shows otherwise."""
    _is_listed: bool = True
    """In the price list, until a search fails, which is slow."""
    _starts: deque[float] = field(default_factory=deque)

    @cached_property
    def parameters(self) -> float | None:
        """The model's size, where its server tells. The server is asked once, when it matters."""
        return self.ask_size()

    @property
    def free(self) -> bool:
        return self.name.endswith(":free")

    @property
    def priced(self) -> bool:
        return self.cost(RequestUsage(input_tokens=1, output_tokens=1)) is not None

    def cost(self, usage: RequestUsage) -> float | None:
        """US dollars, or `None` when the price is unknown."""
        if prices := self.prices:
            return (usage.input_tokens * prices.input + usage.output_tokens * prices.output) / 1e6
        if usage.cost is not None:
            return float(usage.cost)
        if not self._is_listed:
            return None
        answer = ModelResponse(
            parts=[],
            usage=usage,
            model_name=self.model.model_name,
            provider_name=self.model.system,
            provider_url=self.model.base_url,
        )
        try:
            return float(answer.cost().total_price)
        except LookupError:
            self._is_listed = False
            return None

    async def pace(self, tell: Watcher) -> None:
        """Wait until one more request keeps every minute within `rpm`."""
        if self.rpm is None:
            return
        now = time.monotonic()
        # The extra second allows for requests that take unequal times to arrive.
        start = max(now, self._starts.popleft() + 61) if len(self._starts) >= self.rpm else now
        self._starts.append(start)
        if start > now:
            tell(Notice(message=f"Waiting {start - now:.0f} s to keep to {self.rpm} a minute."))
            await asyncio.sleep(start - now)

    async def send(
        self,
        messages: list[ModelMessage],
        settings: ModelSettings,
        parameters: ModelRequestParameters,
        tell: Watcher,
    ) -> ModelResponse:
        """One attempt."""
        return await self.model.request(messages, settings, parameters)
