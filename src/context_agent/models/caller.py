"""One request, seen through to an answer: reserved, paced, retried, and passed to a fallback."""

import asyncio
from dataclasses import dataclass, field, replace
from itertools import count

from pydantic_ai.exceptions import (
    AgentRunError,
    ModelContextWindowExceededError,
    ModelEmptyResponseError,
    UserError,
)
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from .._support.errors import BudgetSpent, ModelFault, RunPaused
from ..core.state import Usage
from ..events import Notice, Watcher
from . import faults
from .budget import Meter
from .endpoint import Endpoint, estimate_tokens
from .roles import Models, Role

THINKING_TOKENS = 3072
"""Added to an answer's limit for models that may reason first, since that counts as output."""
TEMPLATE_TOKENS = 256
"""What a chat template may add to a prompt."""


class Refused(ModelFault):
    """The provider turned down this request, and may well take another."""


@dataclass(frozen=True)
class ModelCall:
    role: Role
    messages: list[ModelMessage]
    settings: ModelSettings
    parameters: ModelRequestParameters
    answer_tokens: int
    schema: OutputObjectDefinition | None = None
    """Enforced where the server can. The prompt must ask for the same, for where it cannot."""

    @property
    def text(self) -> str:
        """All that the model reads, without what differs when a run is resumed."""
        last = self.messages[-1]
        pieces = [last.instructions or ""] if isinstance(last, ModelRequest) else []
        for message in self.messages:
            pieces += [str(getattr(p, "content", getattr(p, "args", ""))) for p in message.parts]
        for tool in self.parameters.tool_defs.values():
            pieces.append(f"{tool.name} {tool.description} {tool.parameters_json_schema}")
        return "\n".join(pieces)


@dataclass
class Caller:
    """Makes one run's requests. After a pause it starts no more."""

    models: Models
    meter: Meter
    tell: Watcher
    pause: RunPaused | None = None
    _given_up: set[str] = field(default_factory=set)

    async def answer(self, request: ModelCall) -> tuple[ModelResponse, Endpoint]:
        """The response and who gave it. Raises `RunPaused` when there will be none."""
        first, second = self.models[request.role], self.models.fallback
        try:
            if second is None or first.name not in self._given_up:
                try:
                    return await self._with_retries(first, request), first
                except ModelFault as fault:
                    if second is None or self.pause:
                        raise
                    if first.name not in self._given_up:
                        self._given_up.add(first.name)
                        self.tell(
                            Notice(message=f"{fault.problem.cause} Going on with {second.name}.")
                        )
            return await self._with_retries(second, request), second
        except RunPaused as pause:
            self.pause = self.pause or pause
            raise

    async def _with_retries(self, endpoint: Endpoint, request: ModelCall) -> ModelResponse:
        enforce = (
            request.schema is not None
            and endpoint.takes_schemas
            and endpoint.model.profile.get("supports_json_schema_output", False)
        )
        for attempts in count(1):
            try:
                response = await self._attempt(endpoint, request, enforce)
            except (AgentRunError, UserError) as error:
                if enforce and faults.may_be_about_the_schema(error):
                    enforce = False
                    continue
                said = f"{endpoint.name} failed ({faults.reason(error)})."
                if (wait := faults.wait_before_retry(error, attempts)) is None:
                    fault = Refused if _is_about_the_request(error) else ModelFault
                    raise fault(said, faults.next_step(error)) from None
                self.tell(Notice(message=f"{said} Trying again in {wait:.1f} s."))
                await asyncio.sleep(wait)
            else:
                if request.schema and not enforce:
                    endpoint.takes_schemas = False
                return response
        raise AssertionError

    async def _attempt(
        self, endpoint: Endpoint, request: ModelCall, enforce: bool
    ) -> ModelResponse:
        settings = (endpoint.model.settings or {}) | request.settings
        limit = settings.get("max_tokens") or _output_limit(endpoint, request)
        parameters = request.parameters
        if enforce:
            parameters = replace(parameters, output_mode="native", output_object=request.schema)
        # No tokenizer makes more than one token of a byte.
        prompt = len(f"{request.text}{parameters.output_object}".encode()) + TEMPLATE_TOKENS

        async with self.models.slots:
            self._stop_if_paused()
            await endpoint.pace(self.tell)
            self._stop_if_paused()
            reservation = await self.meter.reserve(endpoint, prompt, limit)
            granted, spent, answered_by = reservation.most.output_tokens, None, None
            try:
                settings |= ModelSettings(max_tokens=granted, max_retries=0)
                response = await endpoint.send(request.messages, settings, parameters, self.tell)
                spent, answered_by = _usage(endpoint, request, response), endpoint.name
            except Exception as error:
                spent = None if faults.may_have_been_billed(error) else Usage(calls=1)
                raise
            finally:
                self.meter.settle(reservation, spent, answered_by)

        for part in response.parts:
            if isinstance(part, TextPart):  # Half an emoji could be neither stored nor printed.
                part.content = part.content.encode(errors="replace").decode()
        if "error" in (
            response.finish_reason,
            (response.provider_details or {}).get("finish_reason"),
        ):
            raise ModelEmptyResponseError(endpoint.name, "the answer broke off with an error")
        if response.finish_reason == "length" and granted < limit:
            raise BudgetSpent("What is left of the budget is too little for a whole answer.")
        return response

    def _stop_if_paused(self) -> None:
        if self.pause:
            raise self.pause


def _is_about_the_request(error: Exception) -> bool:
    """Too long, malformed or moderated."""
    by_status = faults.reason(error).startswith(("HTTP 400", "HTTP 403", "HTTP 413", "HTTP 422"))
    return by_status or isinstance(error, ModelContextWindowExceededError)


def _output_limit(endpoint: Endpoint, request: ModelCall) -> int:
    limit = request.answer_tokens + THINKING_TOKENS * endpoint.may_reason
    if endpoint.context_window is None:
        return limit
    # Some servers refuse a limit that their context could not hold after the prompt.
    room = endpoint.context_window - estimate_tokens(request.text) * 3 // 2
    return min(limit, max(room, request.answer_tokens // 2))


def _usage(endpoint: Endpoint, request: ModelCall, response: ModelResponse) -> Usage:
    usage = response.usage
    if not usage.total_tokens:  # Some servers report none, and the budget must still run down.
        said = response.text or ModelMessagesTypeAdapter.dump_json([response]).decode()
        usage = RequestUsage(
            input_tokens=estimate_tokens(request.text), output_tokens=estimate_tokens(said)
        )
    return Usage(
        calls=1,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost=endpoint.cost(usage),
    )
