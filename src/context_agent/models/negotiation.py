"""The settings of one call, as they change until the model takes them and has room to answer."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from .._support.problems import Problem
from ..events import Notice, Watcher
from .call import ModelCall
from .endpoint import Endpoint, override_profile
from .output_limit import is_cut_off_in_reasoning, output_limit
from .refusals import EFFORT, SCHEMA, Refusal

MOST_REASONING_TOKENS = 100_000
"""For a model that was cut off in its reasoning."""


@dataclass
class Negotiation:
    """What to send on the next attempt. What it learns of the model, it leaves on the endpoint."""

    endpoint: Endpoint
    request: ModelCall
    tell: Watcher
    _dropped: set[str] = field(default_factory=set)
    _named: set[str] = field(default_factory=set)
    """Those of the dropped that a refusal named."""
    _ceiling: int | None = None
    """On this call's output limit."""
    _has_renamed_limit: bool = False
    _sent: set[str] = field(default_factory=set)

    @property
    def limit(self) -> int:
        """On the output, before the budget has its say."""
        endpoint, request = self.endpoint, self.request
        wanted = self._asked_for.get("max_tokens") or output_limit(
            endpoint, request.text, request.answer_tokens, endpoint.reasoning_tokens
        )
        return min(filter(None, (wanted, endpoint.most_output, self._ceiling)), default=wanted)

    def next_attempt(self) -> tuple[ModelSettings, ModelRequestParameters]:
        """All but the output limit."""
        left_out = self.endpoint.refused | self._dropped
        profile, parameters = self.endpoint.model.profile, self.request.parameters
        settings: dict[str, Any] = {k: v for k, v in self._asked_for.items() if k not in left_out}
        self._sent = set(settings)
        if EFFORT in settings and not profile.get("supports_thinking"):
            # pydantic-ai would ignore it for a name that it does not know, such as a deployment's.
            effort = settings.pop(EFFORT)
            if self.endpoint.may_reason and effort is not True:
                settings.setdefault("openai_reasoning_effort", effort or "none")
        schema = self.request.schema
        if schema and SCHEMA not in left_out and profile.get("supports_json_schema_output"):
            parameters = replace(parameters, output_mode="native", output_object=schema)
            self._sent.add(SCHEMA)
        return cast(ModelSettings, settings), parameters

    def gives_way_to(self, error: Exception, limit: int) -> bool:
        """Change what the error refuses in an attempt that had this limit, if anything."""
        refusal = Refusal(error)
        if self._renames_limit(refusal) or self._lowers_limit(refusal, limit):
            return True
        if setting := refusal.setting_among(self._sent):
            self._named.add(setting)
        elif SCHEMA in self._sent and refusal.may_be_about_the_schema:
            setting = SCHEMA
        else:
            return False
        self._dropped.add(setting)
        return True

    def remember_refusals(self) -> None:
        """Call this on an answer, which shows that the refusals were read rightly."""
        for setting in sorted(self._named - self.endpoint.refused):
            self.endpoint.refused.add(setting)
            if setting != SCHEMA:
                name = "effort" if setting == EFFORT else setting
                said = f"{self.endpoint.name} refuses the {name} setting, so it is left out."
                self.tell(Notice(message=said))

    def makes_room_after(self, response: ModelResponse, limit: int) -> bool:
        """Raise the limit of an answer that was cut off in its reasoning, if it can be raised."""
        endpoint = self.endpoint
        is_cut_off = is_cut_off_in_reasoning(response, limit, self.request.answer_tokens)
        if not (endpoint.may_reason and is_cut_off):
            return False
        endpoint.reasoning_tokens = MOST_REASONING_TOKENS
        said = f"{endpoint.name} was cut off in its reasoning, at {limit:,} tokens."
        if has_more := self.limit > limit:
            self.tell(Notice(message=f"{said} Asking again with {self.limit:,}."))
        else:
            self.tell(Notice.of(Problem(said, ("A lower {effort} leaves more for the answer.",))))
        return has_more

    @property
    def _asked_for(self) -> ModelSettings:
        return (self.endpoint.model.settings or {}) | self.request.settings

    def _renames_limit(self, refusal: Refusal) -> bool:
        if self._has_renamed_limit or not (wrong := refusal.wrong_name_of_limit):
            return False
        newer_name = {"openai_chat_supports_max_completion_tokens": wrong == "max_tokens"}
        override_profile(self.endpoint.model, newer_name)
        self._has_renamed_limit = True
        return True

    def _lowers_limit(self, refusal: Refusal, refused: int) -> bool:
        endpoint, answer = self.endpoint, self.request.answer_tokens
        if (affordable := refusal.affordable_output) is not None:
            # Prompts differ, and the calls in flight spend too.
            self._ceiling = min(affordable, refused) * 9 // 10
            return self._ceiling >= max(answer, 1)
        if not refusal.blames_output_limit:
            return False
        if stated := refusal.context_window:
            endpoint.context_window = min(stated, endpoint.context_window or stated)
        endpoint.most_output = refusal.most_output or endpoint.most_output
        if self.limit < refused:
            return True
        # It states no figure, or the prompt has more tokens than we thought.
        self._ceiling = refused // 2
        return self._ceiling >= max(answer // 2, 1)
