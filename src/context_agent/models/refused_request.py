"""A request that the provider would not take, as a response that a journal can hold."""

from pydantic_ai.messages import ModelResponse

_CAUSE = "request_refused"


def refusal(cause: str) -> ModelResponse:
    return ModelResponse([], finish_reason="content_filter", metadata={_CAUSE: cause.rstrip(".")})


def why_refused(response: ModelResponse) -> str | None:
    """The provider's reason, if this response stands for a refused request."""
    return (response.metadata or {}).get(_CAUSE)
