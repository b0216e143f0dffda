"""A pydantic-ai model whose requests are budgeted and journalled by a run."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from pydantic import BaseModel
from pydantic_ai import RunContext
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import (
    CompletedStreamedResponse,
    Model,
    ModelRequestParameters,
    StreamedResponse,
)
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from ..models.call import ModelCall
from ..models.refused_request import why_refused
from ..models.replies import Reply


class Answer(BaseModel):
    """A response as the journal holds it, with the name of the model that gave it."""

    model: str
    response: ModelResponse


class RecordedModel(WrapperModel):
    """What an agent is given as its model: each request goes through the run, by its position."""

    def __init__(
        self,
        wrapped: Model,
        key: str,
        template: ModelCall,
        answer: Callable[[str, ModelCall], Awaitable[Answer]],
    ) -> None:
        super().__init__(wrapped)
        self.answers: list[Answer] = []
        self.asked = ""
        self._key, self._request, self._answer = key, template, answer

    @property
    def reply(self) -> Reply:
        """The last answer."""
        last = self.answers[-1]
        if cause := why_refused(last.response):
            return Reply("", last.model, cause)
        if last.response.tool_calls:
            return Reply("", last.model, "the model went on calling tools, and gave no answer")
        return Reply.of(last.response, last.model, self.asked)

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        request = replace(
            self._request,
            messages=messages,
            settings=model_settings or {},
            parameters=model_request_parameters,
        )
        self.asked = request.text
        self.answers.append(await self._answer(f"{self._key}/{len(self.answers)}", request))
        return self.answers[-1].response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        """An agent that streams gets the answer whole, so that it too is budgeted and recorded."""
        response = await self.request(messages, model_settings, model_request_parameters)
        yield CompletedStreamedResponse(
            response, model_request_parameters=model_request_parameters, replay_events=True
        )
