"""Seeing from a server's usage that it dropped part of a prompt, as Ollama does without a word."""

import re

from pydantic_ai.messages import ModelMessage, ModelRequest
from pydantic_ai.usage import RequestUsage

from .._support.errors import Refused
from .endpoint import Endpoint, estimate_tokens

_USUAL_CONTEXTS = [2**power for power in range(8, 21)]
_SMALLEST_ODD_CONTEXT = 1000
"""A lower count is more likely a placeholder, or the uncached end of the prompt."""
_FILLER = re.compile(r"(\W|_)\1{2,}")
_CJK = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")


def refuse_truncated(endpoint: Endpoint, messages: list[ModelMessage], usage: RequestUsage) -> None:
    """Raise `Refused` if the server counted too few tokens to have read the whole prompt."""
    text, read = _FILLER.sub(r"\1", _sent_text(messages)), usage.input_tokens
    likely = estimate_tokens(text) + len(_CJK.findall(text)) // 3
    fewest = min(len(text.split()), likely)  # A word takes at least one token.
    # Ollama cuts a prompt to its context, or to half of that, give or take a few tokens.
    if any(-1 <= read - context <= 5 for context in _USUAL_CONTEXTS):
        is_cut = read < fewest * 0.9 or (read >= _SMALLEST_ODD_CONTEXT and read * 1.3 < likely)
    else:
        # Some servers do not count what they had in their cache.
        cached = max(usage.cache_read_tokens, endpoint.longest_prompt)
        is_cut = read >= _SMALLEST_ODD_CONTEXT and read + cached < fewest * 0.9
    if is_cut:
        enough = 1 << (likely * 2).bit_length()
        raise Refused(
            f"{endpoint.name} read only {read:,} tokens of a prompt of about {likely:,}, "
            "so its answer is not used.",
            f"Raise the server's context: start Ollama with OLLAMA_CONTEXT_LENGTH={enough}, "
            "or set num_ctx in the Modelfile.",
        )
    endpoint.longest_prompt = max(endpoint.longest_prompt, fewest)


def _sent_text(messages: list[ModelMessage]) -> str:
    """What every server counts. Tools, pictures and earlier reasoning may be left out."""
    requests = [message for message in messages if isinstance(message, ModelRequest)]
    contents = [getattr(part, "content", None) for request in requests for part in request.parts]
    contents += [request.instructions for request in requests[-1:]]
    return "\n".join(content for content in contents if isinstance(content, str))
