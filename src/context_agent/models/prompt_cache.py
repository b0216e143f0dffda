"""Asking for prompt caching, for the models that cache nothing unless asked.

Writing to the cache costs a quarter more, so only what is likely to be read again is marked.
"""

from dataclasses import dataclass, field, replace
from os.path import commonprefix

from pydantic_ai.messages import CachePoint, ModelMessage, ModelRequest, UserPromptPart
from pydantic_ai.models import Model

SHORTEST_OPENING = 2000
"""Characters. Providers cache no less than several hundred tokens."""
_SECTION = "\n\n<"


def must_be_asked(model: Model) -> bool:
    """OpenAI's and Google's models cache by themselves."""
    is_claude = "anthropic" in model.model_id
    return model.profile.get("supports_cache", False) and (is_claude or model.system == "bedrock")


@dataclass
class SharedOpenings:
    """Finds the sections, such as the request and the sources, that a role sends every time."""

    _last: dict[str | None, str] = field(default_factory=dict)
    """The latest prompt under each set of instructions."""

    def marked(self, messages: list[ModelMessage]) -> list[ModelMessage]:
        """With a cache point after the whole sections that the last such prompt also began with."""
        match messages:
            case [ModelRequest(parts=[UserPromptPart(content=str(prompt))]) as request]:
                shared = commonprefix([self._last.get(request.instructions, ""), prompt])  # noqa: RUF071
                self._last[request.instructions] = prompt
                if (end := shared.rfind(_SECTION)) >= SHORTEST_OPENING:
                    part = UserPromptPart([prompt[:end], CachePoint(), prompt[end:]])
                    return [replace(request, parts=[part])]
        return messages
