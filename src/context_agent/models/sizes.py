"""Asking the user's own server how large a model is, since its name may not say."""

import httpx2
from openai import AsyncOpenAI
from pydantic import AliasPath, BaseModel, Field

from .._support.concurrency import DaemonThreads

SECONDS = 5


class _Listed(BaseModel):
    id: str
    owned_by: str | None = None
    llama_cpp_size: float | None = Field(None, validation_alias=AliasPath("meta", "n_params"))


class _Listing(BaseModel):
    data: list[_Listed]


class _Shown(BaseModel):
    size: float = Field(validation_alias=AliasPath("model_info", "general.parameter_count"))


def ask_size(client: AsyncOpenAI, name: str, *, is_ollama: bool) -> float | None:
    """The number of parameters, which Ollama and llama.cpp tell.

    `None` for any other answer, or none in time. If the server is down, the first call says so.
    """
    try:
        return DaemonThreads().submit(_ask, client, name, is_ollama).result(SECONDS)
    except (httpx2.HTTPError, ValueError, TimeoutError):
        return None


def _ask(client: AsyncOpenAI, name: str, is_ollama: bool) -> float | None:
    address = str(client.base_url).rstrip("/")
    query = {key: str(value) for key, value in client.default_query.items()}
    with httpx2.Client(headers=client.auth_headers, params=query, timeout=SECONDS) as server:
        if not is_ollama:
            models = _Listing.model_validate_json(server.get(f"{address}/models").content).data
            if not any(model.owned_by == "library" for model in models):  # Ollama's word.
                # With one model, llama.cpp answers to any name.
                named = (model for model in models if model.id == name or len(models) == 1)
                return next((model.llama_cpp_size for model in named), None)
        shown = server.post(f"{address.removesuffix('/v1')}/api/show", json={"model": name})
        return _Shown.model_validate_json(shown.content).size
