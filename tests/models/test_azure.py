import time

import pytest
from azure import identity
from azure.core.credentials import AccessToken

from context_agent import ContextAgent


@pytest.fixture(autouse=True)
def resource(server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.replace("/v1", "/openai/v1"))


def sign_in(monkeypatch, get_token):
    credential = type("Credential", (), {"get_token": get_token})
    monkeypatch.setattr(identity, "DefaultAzureCredential", credential)


async def test_with_a_key(server, fruit, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    assert (await ContextAgent("azure:my-deployment").run_program(fruit)).passed
    assert "azure-key" in str(server.calls[0].headers)


async def test_with_az_login(server, fruit, monkeypatch):
    sign_in(monkeypatch, lambda *scopes, **_: AccessToken("entra-token", int(time.time()) + 3600))
    assert (await ContextAgent("azure:my-deployment").run_program(fruit)).passed
    call = server.calls[0]
    assert (call.path, call.headers["authorization"]) == (
        "/openai/v1/chat/completions",
        "Bearer entra-token",
    )


async def test_without_either_it_says_how_to_sign_in(server, fruit, monkeypatch):
    def refuse(*scopes, **_):
        raise identity.CredentialUnavailableError("no account")

    sign_in(monkeypatch, refuse)
    result = await ContextAgent("azure:my-deployment").run_program(fruit)
    assert ("az login" in result.error, server.calls) == (True, [])
