"""One request to a model, before it is known which model will answer."""

from dataclasses import dataclass, replace

from pydantic_ai.messages import ModelMessage, ModelRequest
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from .roles import Role

HARMLESS_PROMPT = "This is only a test of the connection. Give the shortest reply that you can."


@dataclass(frozen=True)
class ModelCall:
    role: Role
    messages: list[ModelMessage]
    settings: ModelSettings
    parameters: ModelRequestParameters
    answer_tokens: int
    schema: OutputObjectDefinition | None = None
    """Enforced where the server can. The prompt must ask for the same, for where it cannot."""
    tries_tools: bool = False
    """A server that takes no tools then gives a `refusal`, and the run goes on."""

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

    def with_harmless_prompt(self) -> "ModelCall":
        """The same request about no text, which tells whether the text was what was refused."""
        last = self.messages[-1]
        instructions = last.instructions if isinstance(last, ModelRequest) else None
        prompt = ModelRequest.user_text_prompt(HARMLESS_PROMPT, instructions=instructions)
        return replace(self, messages=[prompt])
