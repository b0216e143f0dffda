"""Azure AI Foundry without a key, through `az login`. With a key, pydantic-ai needs no help."""

import asyncio
import logging
import os

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

from .._support import keys
from .._support.errors import InputError, missing_extra

SCOPE = "https://cognitiveservices.azure.com/.default"


def signed_in_model(deployment: str) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    if not (endpoint := os.environ.get("AZURE_OPENAI_ENDPOINT", "").rstrip("/")):
        raise InputError("Set AZURE_OPENAI_ENDPOINT to your Foundry resource's address.")
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise missing_extra("azure", "Azure without AZURE_OPENAI_API_KEY") from None

    # It logs a page for each way of signing in that it tried; our error says what to do.
    logging.getLogger("azure.identity").addHandler(logging.NullHandler())
    current_token = get_bearer_token_provider(DefaultAzureCredential(), SCOPE)

    async def token() -> str:
        try:
            keys.remember(value := await asyncio.to_thread(current_token))
        except AzureError:
            raise UserError("not signed in: run `az login`, or set AZURE_OPENAI_API_KEY") from None
        return value

    address = (
        endpoint if endpoint.endswith("/v1") else f"{endpoint.partition('/openai')[0]}/openai/v1"
    )
    client = AsyncOpenAI(base_url=address, api_key=token)
    return OpenAIChatModel(deployment, provider=OpenAIProvider(openai_client=client))
