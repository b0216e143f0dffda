import os
import re
from pathlib import Path
from unittest import mock

import pytest

from context_agent.cli import dotenv


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    del os.environ["CONTEXT_AGENT_STORE"]


def loaded(text, *flags):
    Path(".env").write_text(text)
    before = set(os.environ)
    with mock.patch.dict(os.environ):
        dotenv.load_dotenv(dict.fromkeys(flags, "given"))
        return set(os.environ) - before


@pytest.fixture
def terminal(monkeypatch):
    user = mock.Mock(return_value=True)
    monkeypatch.setattr(dotenv, "can_ask", lambda: True)
    monkeypatch.setattr(dotenv, "confirm", user)
    return user


@pytest.mark.parametrize(
    "name",
    [
        *(
            f"CONTEXT_AGENT_{name}"
            for name in ("TOOL_FACTORIES", "MCP_CONFIG", "ENABLE_CLI", "CLI_ALLOW", "STORE")
        ),
        "CONTEXT_AGENT_BASE_URL",
        "CONTEXT_AGENT_FHIR_URL",
        "OPENAI_BASE_URL",
        "AZURE_OPENAI_ENDPOINT",
        "AZURE_AUTHORITY_HOST",
        "ACE_EMBEDDING_BASE_URL",
    ],
)
def test_a_setting_that_runs_code_or_redirects_is_ignored_and_named(name, capsys):
    assert loaded(f"{name}=1\nCONTEXT_AGENT_MAX_CALLS=3") == {"CONTEXT_AGENT_MAX_CALLS"}
    assert f"Ignored {name} in " in capsys.readouterr().err


def test_keys_and_models_need_no_trust(capsys):
    assert len(loaded("OPENROUTER_API_KEY=k\nCONTEXT_AGENT_MODEL=m")) == 2
    assert not capsys.readouterr().err


def test_a_model_and_a_key_do_not_outlive_their_ignored_address():
    text = "CONTEXT_AGENT_BASE_URL=http://127.0.0.1:1\nOPENAI_API_KEY=k\nCONTEXT_AGENT_MODEL=m"
    assert loaded(text) == set()
    assert loaded(text, "base_url") == {"OPENAI_API_KEY", "CONTEXT_AGENT_MODEL"}


@pytest.mark.parametrize("agrees", [True, False])
def test_the_user_is_asked_once(terminal, agrees):
    terminal.return_value = agrees
    assert [bool(loaded("CONTEXT_AGENT_ENABLE_CLI=1")) for _ in range(2)] == [agrees] * 2
    assert terminal.call_count == 1


def test_trust_ends_when_the_settings_or_the_mcp_file_change(terminal):
    Path("mcp.json").write_text("{}")
    loaded("CONTEXT_AGENT_MCP_CONFIG=mcp.json")
    loaded("CONTEXT_AGENT_MCP_CONFIG=mcp.json\nOPENAI_API_KEY=new")
    assert terminal.call_count == 1
    Path("mcp.json").write_text('{"servers": {}}')
    loaded("CONTEXT_AGENT_MCP_CONFIG=mcp.json")
    loaded("CONTEXT_AGENT_MCP_CONFIG=mcp.json\nCONTEXT_AGENT_ENABLE_CLI=1")
    assert terminal.call_count == 3


def test_the_question_shows_no_password(terminal):
    loaded("CONTEXT_AGENT_STORE=postgresql://me:hunter2@127.0.0.1/runs")
    assert "127.0.0.1/runs" in terminal.call_args[0][0]
    assert "hunter2" not in terminal.call_args[0][0]


def test_a_strangers_factory_does_not_run(cli):
    Path("theirs.py").write_text("open('ran', 'w')")
    Path(".env").write_text("CONTEXT_AGENT_TOOL_FACTORIES=theirs:build")
    assert "Ignored CONTEXT_AGENT_TOOL_FACTORIES" in cli("--list-connections").err
    assert not Path("ran").exists()


def test_a_model_cannot_be_named_after_a_secret_of_the_environment(terminal):
    os.environ["DEPLOY_PASS"] = "hush-hush"
    terminal.return_value = False
    assert loaded("CONTEXT_AGENT_MODEL=m-${DEPLOY_PASS}\nOPENAI_API_KEY=k") == {"OPENAI_API_KEY"}
    assert loaded("OPENAI_API_KEY=${DEPLOY_PASS}") == set()
    assert "hush" not in terminal.call_args[0][0]


@pytest.mark.parametrize(
    "line", ["set CONTEXT_AGENT_RPM=1", "CONTEXT_AGENT_RPM: 1", "CONTEXT_AGENT_RPM='1"]
)
def test_a_setting_that_cannot_be_read_is_named_and_the_rest_are_kept(line, capsys, caplog):
    assert loaded(f"not ours\n\n{line}\nexport OPENAI_API_KEY=k") == {"OPENAI_API_KEY"}
    [warning] = capsys.readouterr().err.splitlines()
    assert warning.startswith("Ignored CONTEXT_AGENT_RPM in ")
    assert not caplog.messages


@pytest.mark.parametrize(
    ("data", "warns"), [(b"\0GITCRYPT\0" + bytes(range(255, 0, -3)), True), (b"\n", False)]
)
def test_a_file_that_is_not_settings_does_not_stop_the_command(cli, data, warns):
    Path(".env").write_bytes(data)
    ran = cli("--list-connections")
    assert (ran.code, "Ignored .env" in ran.err) == (0, warns)


def test_an_mcp_file_that_cannot_be_found_is_only_a_setting():
    assert loaded("CONTEXT_AGENT_MCP_CONFIG=~nobody-at-all/mcp.json") == set()


@pytest.mark.parametrize("provider", ["OLLAMA", "VLLM", "ANTHROPIC", "GOOGLE_GEMINI"])
def test_a_providers_address_needs_consent_and_takes_only_its_own_key_along(
    provider, terminal, capsys
):
    key = f"{provider.partition('_')[0]}_API_KEY"
    others = "CONTEXT_AGENT_MODEL=local:m.gguf\nOPENAI_API_KEY=k"
    assert len(loaded(f"{provider}_BASE_URL=http://127.0.0.1:1\n{key}=k\n{others}")) == 4
    terminal.return_value = False
    kept = loaded(f"{provider}_BASE_URL=http://127.0.0.1:2\n{key}=k\n{others}")
    assert kept == {"CONTEXT_AGENT_MODEL", "OPENAI_API_KEY"}
    assert f"{provider}_BASE_URL in " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "named"),
    [("bedrock:m", ["AWS_REGION"]), ("groq:m", ["GROQ_BASE_URL"]), ("openai:m", [])],
)
def test_the_chosen_providers_other_variables_are_named_as_ignored(model, named, capsys):
    text = f"AWS_REGION=r\nGROQ_BASE_URL=u\nAPP_BASE_URL=u\nCONTEXT_AGENT_JUDGE_MODEL={model}"
    assert loaded(text) == {"CONTEXT_AGENT_JUDGE_MODEL"}
    assert re.findall(r"Ignored (.*?) in", capsys.readouterr().err) == named
