"""Which faults pass with time, and what to tell the user about the rest."""

import random
import textwrap

from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelConnectionError,
    ModelContextWindowExceededError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRequestRejectedError,
    UserError,
)

from .._support import keys

ATTEMPTS = 8
"""With three requests in ten failing, one call in 15,000 fails this many times running."""
UNREACHED_ATTEMPTS = 3
"""An address that takes no connection at all is more often wrong than busy."""
FIRST_WAIT = 0.5
LONGEST_BACKOFF = 8.0
LONGEST_WAIT = 120.0

_NEXT_STEPS = {
    401: "Check the key in the environment.",
    402: "Add credit, or choose another {model}.",
    403: "Check what the key may use, and whether the provider moderates this text.",
    404: "Check the model's name and address, and the account's data policy.",
}


def wait_before_retry(error: Exception, attempts: int) -> float | None:
    """Seconds to wait after this many failed attempts, or `None` to give up."""
    if _is_lasting(error) or attempts >= (UNREACHED_ATTEMPTS if _is_unreached(error) else ATTEMPTS):
        return None
    if isinstance(error, ModelAPIError) and error.retry_after is not None:
        return max(error.retry_after, 0) if error.retry_after <= LONGEST_WAIT else None
    return min(FIRST_WAIT * 2.0 ** (attempts - 1), LONGEST_BACKOFF) * random.uniform(0.5, 1)


def may_be_about_the_schema(error: Exception) -> bool:
    """Servers refuse a schema in many words, so any refused request is tried without one."""
    if isinstance(error, ModelContextWindowExceededError):
        return False
    named = any(word in str(error).lower() for word in ("schema", "response_format", "grammar"))
    return named or isinstance(error, UserError) or _status(error) in (400, 422, 501)


def may_have_been_billed(error: Exception) -> bool:
    return not (_status(error) or isinstance(error, UserError) or _is_unreached(error))


def reason(error: Exception) -> str:
    """The provider's own words, on one line."""
    said = _envelope(error).get("message") or getattr(error, "body", None) or error
    words = keys.redact_message(str(said) or type(error).__name__)
    status = f"HTTP {_status(error)}: " if _status(error) else ""
    return status + textwrap.shorten(words, 300, placeholder=" …").rstrip(".")


def next_step(error: Exception) -> str:
    if _is_daily_quota(error):
        return "The day's quota is used up: resume tomorrow, or choose another {model}."
    if isinstance(error, ModelContextWindowExceededError):
        return "Choose a {model} with a larger context, or a shorter input."
    if isinstance(error, ModelQuotaExceededError):
        return _NEXT_STEPS[402]
    if _is_unreached(error):
        return "Check the network, and that the server is running at that address."
    if _is_lasting(error):
        return _NEXT_STEPS.get(_status(error), "Check the model's settings, or try another.")
    if isinstance(error, ModelAPIError) and (error.retry_after or 0) > LONGEST_WAIT:
        return f"It asks for a wait of {error.retry_after:,.0f} s: resume after that."
    return "Resume when the provider is back, or name a {fallback_model}."


def _envelope(error: Exception) -> dict[str, object]:
    """The provider's error object, which some wrap in another."""
    body = getattr(error, "body", None)
    inner = body.get("error", body) if isinstance(body, dict) else {}
    return inner if isinstance(inner, dict) else {"message": inner}


def _status(error: Exception) -> int:
    """Of the response, or of an error that came inside HTTP 200."""
    if isinstance(error, ModelHTTPError):
        return error.status_code
    code = str(_envelope(error).get("code"))
    return int(code) if code.isdecimal() else 0


def _is_lasting(error: Exception) -> bool:
    refused = ModelRequestRejectedError | ModelQuotaExceededError | UserError
    if isinstance(error, refused) or _is_daily_quota(error):
        return True
    return 300 <= _status(error) < 500 and _status(error) not in (408, 429)


def _is_daily_quota(error: Exception) -> bool:
    return _status(error) == 429 and "per-day" in f"{error} {_envelope(error)}".lower().replace(
        " ", "-"
    )


def _is_unreached(error: Exception) -> bool:
    return isinstance(error, ModelConnectionError) and error.phase == "connect"
