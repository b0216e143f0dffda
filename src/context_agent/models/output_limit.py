"""How many tokens a model may write: the answer, and room to reason before it."""

from pydantic_ai.messages import ModelResponse

from .endpoint import Endpoint, estimate_tokens
from .replies import Reply

TEMPLATE_TOKENS = 256
"""What a chat template may add to a prompt."""


def output_limit(endpoint: Endpoint, prompt: str, answer: int, reasoning: int) -> int:
    """As much of both as the model can hold. The room to reason gives way first."""
    if window := endpoint.context_window:
        # Some servers refuse a limit that their context could not hold after the prompt.
        answer = min(answer, max(window - estimate_tokens(prompt) * 3 // 2, answer // 2))
        # By bytes, since a character of Chinese costs more than one of English.
        prompt_tokens = len(prompt.encode(errors="replace")) * 3 // 8 + TEMPLATE_TOKENS
        reasoning = min(reasoning, max(window - prompt_tokens - answer, 0))
    return answer + reasoning * endpoint.may_reason


def is_cut_off_in_reasoning(response: ModelResponse, limit: int, answer: int) -> bool:
    """Whether it reached our limit, and its reasoning took the tokens meant for the answer."""
    if response.finish_reason != "length":
        return False
    written = estimate_tokens(Reply.of(response, "").text)
    if not (output := response.usage.output_tokens):
        return not written
    return output >= limit * 0.9 and written < min(answer, limit // 2)
