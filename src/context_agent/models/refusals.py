"""Reading what a provider refused, so that the next attempt changes that and nothing else."""

import re
from collections.abc import Collection

from pydantic_ai.exceptions import ModelContextWindowExceededError, UserError

from . import faults

SCHEMA = "schema"
EFFORT = "thinking"

_SETTINGS = {
    "temperature": r"\btemperature\b",
    "top_p": r"\btop_p\b",
    "seed": r"\bseed\b",
    "presence_penalty": r"presence_?penalty",
    "frequency_penalty": r"frequency_?penalty",
    "stop_sequences": r"['\"`]stop['\"`]|: stop\b|stop[ _]?sequences",
    EFFORT: r"reasoning[._ ]?effort|\bthinking\b|reasoning is mandatory",
    SCHEMA: r"schema|response[._ ]?format|grammar|structured output",
}
"""Each with the words by which providers name it."""
_LIMIT = re.compile(r"max_?(?:completion_|output_?|new_)?tokens")
_UNKNOWN = re.compile(r"unsupported parameter|unrecognized|unknown (?:param|field)|extra.forbidden")
_CONTEXT = re.compile(
    r"maximum context length (?:is|of) (\d+)"  # vLLM, OpenAI, OpenRouter, SGLang
    r"|max_model_len=(?:max_total_tokens=)?(\d+)"  # vLLM
    r"|`inputs` tokens \+ `max_new_tokens` must be <= (\d+)"  # Text Generation Inference
    r"|request too large .*?\(tpm\): limit (\d+)"  # A minute's tokens, at Groq and OpenAI
)
_MOST_OUTPUT = re.compile(
    r"supports at most (\d+) completion tokens"  # OpenAI
    r"|less than or equal to `?(\d+)"  # Groq
    r"|range of max_tokens (?:is|should be) \[1, (\d+)\]"  # DeepSeek, Alibaba
    r"|> (\d+), which is the maximum allowed number of output"  # Anthropic
)
_AFFORDABLE = re.compile(r"can only afford (\d+)")  # OpenRouter


class Refusal:
    """What an error says about the request. Of any other fault it says nothing."""

    def __init__(self, error: Exception) -> None:
        self._words = faults.words(error).lower()
        self._is_too_long = isinstance(error, ModelContextWindowExceededError)
        self._is_invalid = isinstance(error, UserError) or faults.status(error) in (400, 422, 501)

    @property
    def context_window(self) -> int | None:
        """The most tokens of prompt and output together."""
        return self._number(_CONTEXT)

    @property
    def most_output(self) -> int | None:
        """The highest output limit that the model takes."""
        return self._number(_MOST_OUTPUT) if _LIMIT.search(self._words) else None

    @property
    def affordable_output(self) -> int | None:
        """The highest output limit that the account's credit covers just now."""
        return self._number(_AFFORDABLE)

    @property
    def wrong_name_of_limit(self) -> str | None:
        """`max_tokens` or `max_completion_tokens`, where the server knows only the other."""
        named = _LIMIT.search(self._words)
        is_unknown = self._is_invalid and _UNKNOWN.search(self._words)
        return named[0] if named and is_unknown else None

    @property
    def blames_output_limit(self) -> bool:
        """Whether a lower limit may be taken."""
        if self.context_window or self._is_too_long:
            return bool(re.search(r"completion|output|max_\w*tokens|\(tpm\)", self._words))
        is_named = self._is_invalid and _LIMIT.search(self._words)
        return bool(is_named) and not self.wrong_name_of_limit

    @property
    def may_be_about_the_schema(self) -> bool:
        """Some servers refuse a schema without saying so."""
        return self._is_invalid and not (self._is_too_long or self.blames_output_limit)

    @property
    def is_about_tools(self) -> bool:
        """Ollama and vLLM say so with a 400, OpenRouter with a 404, and llama.cpp with a 500."""
        return bool(re.search(r"\btools?\b|tool_choice|function[ _]call", self._words))

    def setting_among(self, sent: Collection[str]) -> str | None:
        """The setting that it names. llama.cpp refuses a schema with a 500, so any error may."""
        suspects = _SETTINGS if self._is_invalid and not self._is_too_long else [SCHEMA]
        named = (name for name in suspects if re.search(_SETTINGS[name], self._words))
        return next((name for name in named if name in sent), None)

    def _number(self, pattern: re.Pattern[str]) -> int | None:
        found = pattern.search(self._words)
        return int(next(filter(None, found.groups()))) if found else None
