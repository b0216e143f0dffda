"""One run: the only way to a model, with the budget, the journal and the events."""

import hashlib
import json
import logging
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Collection,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import Any, Generic, TypeVar, cast, get_args

import anyio
import pydantic_ai
from pydantic import BaseModel, JsonValue
from pydantic_ai import Agent, RunContext
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.models import CompletedStreamedResponse, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.toolsets import AbstractToolset
from pydantic_ai.usage import UsageLimits

from .._support import keys
from .._support.errors import Diverged, RunPaused, StoreFault
from .._support.frozen import Frozen
from ..core.connection import Connection
from ..core.journal import CHARGES, Charge, Journal, Journals
from ..core.material import Source, ToolCall
from ..core.state import LoopState, ProgramResult, Usage
from ..events import Event, Notice, Planned, Progress, Started, Watcher
from ..models.budget import Budget, Ledger, Meter
from ..models.caller import Caller, Request
from ..models.replies import Reply
from ..models.roles import Models, Role
from ..models.schemas import OURS, Schema

JsonT = TypeVar("JsonT", bound=JsonValue)
RecordT = TypeVar("RecordT", bound=BaseModel)

PROGRESS_EVERY = 25
MOST_STEPS = 10
"""Requests for one answer, where the model calls tools in between."""

# The banner would print over the result, and it checks a version over the network.
pydantic_ai.BANNER_ENABLED = False

# They answer in plain text, which is all that some models can; their callers read it.
AGENTS: dict[Role, Agent[None, str]] = {
    role: Agent(name=role, retries=0) for role in get_args(Role)
}


class Entry(Frozen, Generic[RecordT]):
    digest: str
    """Of what was asked."""
    value: RecordT


class Answer(BaseModel):
    model: str
    response: ModelResponse


class Run:
    def __init__(
        self,
        journal: Journal,
        models: Models,
        budget: Budget | Ledger,
        *,
        store: Journals | None = None,
        watcher: Watcher | None = None,
        consent: Callable[[str], bool] | None = None,
        connections: Mapping[str, Connection] | None = None,
        named_connections: Collection[str] = (),
    ) -> None:
        self.store, self._consent = store, consent
        self.connections = {} if connections is None else connections
        self.named_connections = named_connections
        self.sources: dict[str, Source] = {}
        self.tool_calls: dict[str, ToolCall] = {}
        self.id = journal.run_id
        self.models = models
        self.resources = AsyncExitStack()
        self.store_fault: StoreFault | None = None
        self._journal = journal
        self.watcher = watcher
        self._earlier = journal.entries()
        self.earlier_result = journal.kept() if self._earlier else None
        self._model_names: dict[str, str] = {}
        self._scopes: set[anyio.CancelScope] = set()
        self._fixed: dict[str, JsonValue] = {}
        self._halted = False
        spent = (text for key, text in self._earlier.items() if key.startswith(CHARGES))
        self.meter = Meter(budget, [*map(Charge.model_validate_json, spent)], self._charge)
        self._caller = Caller(models, self.meter, self.emit)

    @property
    def pause(self) -> RunPaused | None:
        """Why the run is winding down. From then on only the journal answers."""
        return self._caller.pause

    def emit(self, event: Event) -> None:
        if self.watcher:
            self.watcher(event)
        elif isinstance(event, Notice):
            logging.getLogger(__package__).info(event.message)

    async def open_models(self) -> None:
        """Resolve the models and say which they are. A run of checks alone never does."""
        if self._model_names:
            return
        self.models.refuse_unpriced(self.meter.budget)
        for part, endpoint in self.models.endpoints.items():
            self._model_names[part] = endpoint.name
            await self.resources.enter_async_context(endpoint.model)
        self.emit(Started(run_id=self.id, models=self._model_names))

    async def ask(
        self,
        key: str,
        role: Role,
        instructions: str,
        prompt: str,
        *,
        answer_tokens: int,
        schema: Schema | None = None,
        stop: str | None = None,
        steady: bool = False,
        toolsets: Sequence[AbstractToolset[Any]] = (),
    ) -> Reply:
        """One answer, from the journal if it has one at `key`. Raises `RunPaused`.

        `stop` is text after which nothing of use follows, for a model that is slow to write it.
        """
        # A server that enforces a schema leaves the model no way to call a tool.
        shape = OutputObjectDefinition(schema, name=OURS) if schema and not toolsets else None
        model = RecordedModel(self, key, role, answer_tokens, shape)
        settings = self.models.settings_for(role, stop, steady)
        if toolsets or self.models.trace:
            # An answer that the agent finds unusable is on record, and `Reply` names its defect.
            with suppress(UnexpectedModelBehavior, UsageLimitExceeded):
                await AGENTS[role].run(
                    prompt,
                    instructions=instructions,
                    model=model,
                    model_settings=settings,
                    capabilities=self.models.instrumentation,
                    toolsets=toolsets,
                    retries={"tools": 2 if toolsets else 0},
                    usage_limits=UsageLimits(request_limit=MOST_STEPS),
                )
        else:  # An agent would only add its span, and takes three times the CPU of the request.
            asked = ModelRequest.user_text_prompt(prompt, instructions=instructions.strip() or None)
            await model_request(model, [asked], model_settings=settings)
        last = model.answers[-1]
        if last.response.tool_calls:
            return Reply("", last.model, "the model went on calling tools, and gave no answer")
        return Reply.of(last.response, last.model)

    async def record(
        self, key: str, asked: str, shape: type[RecordT], produce: Callable[[], Awaitable[RecordT]]
    ) -> RecordT:
        """What `produce` gave the first time that the run was at `key`. Raises `RunPaused`."""
        digest = hashlib.sha256(asked.encode(errors="replace")).hexdigest()
        entry_type = Entry[shape]  # type: ignore[valid-type]
        if (stored := self._earlier.get(key)) is None:
            with self.stoppable():
                stored = entry_type(digest=digest, value=await produce()).model_dump_json()
                stored = keys.redact(stored)
                self.note(key, stored)
        # Read back even the first time, so that a replay cannot see anything else.
        entry = entry_type.model_validate_json(stored)
        if entry.digest != digest:
            diverged = Diverged(f"The run now asks something other than it recorded at {key}.")
            self.halt(diverged)
            raise diverged
        return entry.value

    async def answer(self, key: str, request: Request) -> Answer:
        async def call() -> Answer:
            response, endpoint = await self._caller.answer(request)
            if self.meter.usage.calls % PROGRESS_EVERY == 0:
                self.emit(Progress(message="Still working", usage=self.meter.usage))
            return Answer(model=endpoint.name, response=response)

        return await self.record(key, request.text, Answer, call)

    def fixed(self, key: str, value: JsonT) -> JsonT:
        """The value as it was in the run's first sitting, which may have had another model."""
        if key in self._earlier:
            return cast(JsonT, json.loads(self._earlier[key]))
        if key not in self._fixed:
            self._fixed[key] = value
            self.note(key, json.dumps(value))
        return cast(JsonT, self._fixed[key])

    def begin_once(self, key: str, action: str) -> None:
        """Note that something with effects is starting. A second start needs the user's consent."""
        doubt = f"{action} was under way when the run stopped, and may have had its effect."
        if f"{key}/begun" in self._earlier and not self.consents(doubt):
            raise RunPaused(f"{doubt} To run it again, resume on a terminal or with `consent`.")
        self.note(f"{key}/begun", json.dumps(action))

    def consents(self, question: str) -> bool:
        return bool(self._consent and self._consent(question))

    def note(self, key: str, entry: str) -> None:
        self._write(self._journal.write, key, keys.redact(entry))

    def halt(self, reason: RunPaused) -> None:
        """Pause now, without waiting for the calls and commands that are under way."""
        self._caller.pause, self._halted = reason, True
        for scope in self._scopes:
            scope.cancel()

    @contextmanager
    def pausing(self) -> Iterator[None]:
        """A pause inside the block ends the block, and the next Decide ends the run."""
        try:
            yield
        except RunPaused as pause:
            self._caller.pause = self.pause or pause

    def result(self, plan: Planned | None, state: LoopState) -> ProgramResult:
        """The result so far. There is no plan before the loop has begun."""
        plan = plan or Planned(name="", criteria=(), max_cycles=0, estimate=Usage())
        verdicts = state.best.verdicts if state.best else ()
        paused = self.pause and self.pause.stop_reason == state.stop_reason
        return ProgramResult(
            run_id=self.id,
            name=plan.name,
            stop_reason=state.stop_reason or "unfinished",
            error=str(self.pause) if paused else None,
            best_output=state.best_output,
            best_score=state.best_score,
            max_score=len(plan.criteria) or len(verdicts),
            verdicts=verdicts,
            criteria=plan.criteria,
            draft=plan.draft,
            history=tuple(state.history),
            sources=plan.sources,
            connections=plan.connections,
            tool_calls=tuple(
                self.tool_calls[key] for key in sorted(self.tool_calls, key=_in_order)
            ),
            models=self._model_names,
            answered_by=dict(sorted(self.meter.answered_by.items())),
            usage=self.meter.usage,
        )

    def checkpoint(self, plan: Planned, state: LoopState) -> None:
        """Keep the best so far, in case the process is killed. A replay keeps nothing older."""
        if self.earlier_result is None or state.best_score > self.earlier_result.best_score:
            self.keep(self.result(plan, replace(state, history=[])))

    def keep(self, result: ProgramResult) -> None:
        self._write(self._journal.keep, result)

    def _charge(self, number: int, charge: Charge) -> None:
        self.note(f"{CHARGES}{number}", charge.model_dump_json())

    def _write(self, write: Callable[..., None], *what: object) -> None:
        """Stopping for a full disk would lose what is paid for, so the run goes on and says so."""
        try:
            write(*what)
        except StoreFault as fault:
            if self.store_fault is None:
                self.emit(Notice(message=f"{fault} The run goes on, unrecorded."))
            self.store_fault = fault

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """`halt` ends the block at once, by raising its reason."""
        if not self._halted:
            with anyio.CancelScope() as scope:
                self._scopes.add(scope)
                try:
                    yield
                    return
                finally:
                    self._scopes.discard(scope)
        assert self.pause is not None
        raise self.pause


def _in_order(position: str) -> tuple[int, str]:
    return int(position.partition("/")[0]), position


class RecordedModel(WrapperModel):
    """What an agent is given as its model: each request goes through the run, by its position."""

    def __init__(
        self,
        run: Run,
        key: str,
        role: Role,
        answer_tokens: int,
        schema: OutputObjectDefinition | None = None,
    ) -> None:
        super().__init__(run.models[role].model)
        self.answers: list[Answer] = []
        self._run, self._key = run, key
        self._request = Request(role, [], {}, ModelRequestParameters(), answer_tokens, schema)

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
        self.answers.append(await self._run.answer(f"{self._key}/{len(self.answers)}", request))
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
