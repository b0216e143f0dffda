"""The endpoint for `local:` models, whose server starts at the first request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import anyio
from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPartDelta
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from .._support import keys
from .._support.concurrency import DaemonThreads
from ..events import Loading, Watcher, Wrote
from . import local
from .endpoint import Endpoint, Prices
from .replies import keep_thinking_tags
from .schemas import OURS, grammar


@dataclass
class EmbeddedEndpoint(Endpoint):
    _server: local.Server | None = None
    _turn: anyio.Lock = field(default_factory=anyio.Lock)

    @classmethod
    def of(cls, name: str) -> "EmbeddedEndpoint":
        local.check(name)
        # The address and the key are filled in once the server is up.
        provider = OpenAIProvider(base_url="http://127.0.0.1/v1", api_key="unset")
        return cls(
            name=f"local:{name}",
            model=keep_thinking_tags(OpenAIChatModel(name, provider=provider)),
            prices=Prices(0, 0),
            context_window=local.CONTEXT_TOKENS,
            may_reason=False,
        )

    @asynccontextmanager
    async def turn(self, tell: Watcher) -> AsyncIterator[None]:
        async with self._turn:
            if self._server is None:
                await self._start(tell)
            yield

    async def send(
        self,
        messages: list[ModelMessage],
        settings: ModelSettings,
        parameters: ModelRequestParameters,
        tell: Watcher,
    ) -> ModelResponse:
        if (shape := parameters.output_object) and shape.name == OURS:
            settings["extra_body"] = {"grammar": grammar(shape.json_schema)}
            parameters = replace(parameters, output_mode="text", output_object=None)
        written = 0
        try:
            async with self.model.request_stream(messages, settings, parameters) as stream:
                async for event in stream:
                    if isinstance(delta := getattr(event, "delta", None), TextPartDelta):
                        written += len(delta.content_delta)
                        tell(Wrote(characters=written))
        except ModelConnectionError:
            self._server = None  # If it died, the next attempt starts another.
            raise
        return stream.get()

    async def _start(self, tell: Watcher) -> None:
        loop = asyncio.get_running_loop()

        def progress(message: str, done: float | None) -> None:
            loop.call_soon_threadsafe(tell, Loading(message=message, done=done))

        started = DaemonThreads().submit(local.serve, self.model.model_name, progress)
        self._server = await asyncio.wrap_future(started)
        keys.remember(self._server.api_key)
        assert isinstance(self.model, OpenAIChatModel)
        self.model.client.base_url = self._server.base_url
        self.model.client.api_key = self._server.api_key
        self.context_window = self._server.context_tokens
