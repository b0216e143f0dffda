"""Whole jobs through each provider's real client."""

import json
import os
import sys

import pytest
from providers import StandIn, check_for_claude

from context_agent import ContextAgent, InputError
from context_agent.models.roles import Models

CLAUDE = "anthropic:claude-sonnet-5-5"
GEMINI = "google:gemini-3.8-flash"
BEDROCK = "bedrock:us.anthropic.claude-sonnet-4-6"
ROUTED = "openrouter:anthropic/claude-sonnet-4.6"
LONG_REQUEST = "Write a note on our fruit. " + "Our orchard lies by the river. " * 100
# A library's warning would be printed over the user's progress.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def provider(server, cli, tmp_path):
    del os.environ["CONTEXT_AGENT_BASE_URL"]
    with StandIn(server) as provider:
        os.environ.update(
            ANTHROPIC_BASE_URL=provider.url,
            ANTHROPIC_API_KEY="synthetic-key",
            GOOGLE_GEMINI_BASE_URL=provider.url,
            GOOGLE_API_KEY="synthetic-key",
            AWS_ENDPOINT_URL=provider.url,
            AWS_DEFAULT_REGION="us-east-1",
            AWS_ACCESS_KEY_ID="synthetic",
            AWS_SECRET_ACCESS_KEY="synthetic-key",
            AWS_CONFIG_FILE=str(tmp_path / "none"),
            AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "none"),
            AWS_EC2_METADATA_DISABLED="true",
        )
        yield provider
        provider.shutdown()


@pytest.mark.parametrize("profile", ["large", "small"])
@pytest.mark.parametrize("model", [CLAUDE, GEMINI, BEDROCK])
def test_a_job_passes_with_schemas_and_no_request_refused(cli, provider, model, profile):
    ran = cli("Write a note on our fruit", "--model", model, "--profile", profile, "--json")
    assert (ran.code, provider.refusals) == (0, []), ran.err
    assert ran.json["usage"]["cost"] > 0
    assert "additionalProperties" in json.dumps(provider.bodies)


@pytest.mark.parametrize("model", [CLAUDE, GEMINI, BEDROCK])
def test_a_long_draft_is_edited_with_no_request_refused(cli, server, provider, model):
    draft = "\n".join(f"Row {number} of the orchard lies by the river." for number in range(400))
    edit = {"search": "Row 7 of", "replace": "Our apples, pears and plums in row 7 of"}
    server.says("generator", json.dumps({"edits": [edit]}))
    arguments = "--model", model, "--profile", "small", "--cycles", 1
    ran = cli("Improve this", "--input", "-", *arguments, stdin=draft.encode())
    assert (ran.code, provider.refusals) == (0, []), ran.err
    assert any("anyOf" in json.dumps(body) for body in provider.bodies)


def test_claude_is_streamed_when_its_client_demands_it_for_a_long_answer(cli, provider):
    ran = cli("Write a note on our fruit", "--model", CLAUDE, "--max-output-tokens", 200_000)
    assert (ran.code, provider.refusals) == (0, []), ran.err
    assert max(body["max_tokens"] for body in provider.bodies) == 128_000


@pytest.mark.parametrize(("model", "mark"), [(CLAUDE, "cache_control"), (BEDROCK, "cachePoint")])
def test_instructions_and_a_repeated_opening_are_marked_for_the_cache(cli, provider, model, mark):
    assert cli(LONG_REQUEST, "--model", model).code == 0
    assert all(mark in json.dumps(body["system"]) for body in provider.bodies)
    prompts = [body["messages"][0]["content"] for body in provider.bodies]
    marked = [blocks for blocks in prompts if mark in json.dumps(blocks)]
    assert marked
    assert prompts[0] not in marked
    for blocks in marked:
        assert "Our orchard" in blocks[0]["text"]
        assert mark not in blocks[-1]


@pytest.mark.parametrize(("model", "asks"), [(ROUTED, True), ("openrouter:openai/gpt-5", False)])
def test_through_openrouter_only_claude_is_asked_to_cache(cli, server, model, asks):
    os.environ["OPENROUTER_API_KEY"] = "synthetic-key"
    assert cli(LONG_REQUEST, "--model", model, "--careful").code == 0
    for role in ("system", "user"):
        sent = [m for call in server.calls for m in call.body["messages"] if m["role"] == role]
        assert ("cache_control" in json.dumps(sent)) == asks
    for call in server.calls:
        check_for_claude(
            call.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        )


async def test_the_users_own_cache_setting_wins(provider, fruit):
    agent = ContextAgent(CLAUDE, settings={"evaluator": {"cache": False}})
    assert (await agent.evaluate(fruit, "We sell apples.")).best_score == 1
    assert "cache_control" not in json.dumps(provider.bodies)


@pytest.mark.parametrize(("model", "extra"), [(CLAUDE, "anthropic"), (GEMINI, "google")])
def test_a_missing_client_gets_the_install_command_in_one_line(monkeypatch, model, extra):
    monkeypatch.setitem(sys.modules, f"pydantic_ai.providers.{extra}", None)
    with pytest.raises(InputError, match=f"^{model} needs .*`uv sync --extra {extra}`.*$"):
        Models(model)["generator"]
