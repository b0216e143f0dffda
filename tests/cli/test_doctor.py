import json
import os
import re
import sqlite3
import sys
import tomllib
from contextlib import closing
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from scripted import Fault

from context_agent import Store
from context_agent.app import setup_checks

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
KEY = "sk-or-synthetic-0123456789"


def problems(ran):
    found = re.findall(r"^.{13}PROBLEM +(.*)", ran.out, re.M)
    assert ran.code == bool(found)
    return found


def test_the_version_is_the_package_s(cli):
    ran = cli("--version")
    assert (ran.code, ran.out) == (0, f"context-agent {PROJECT['version']}\n")


def test_a_sound_set_up_is_described_with_no_call_and_no_new_file(cli, server, tmp_path):
    ran = cli("doctor", "--judge-model", "strict")
    assert problems(ran) == []
    assert f"scripted writes, at {server.url}" in ran.out
    assert f"strict judges, at {server.url}" in ran.out
    assert "runs.db will be made by the first run" in ran.out
    assert server.calls == []
    assert list(tmp_path.iterdir()) == []


def test_a_key_is_named_and_never_shown(cli, server):
    Path(".env").write_text(f"OPENROUTER_API_KEY={KEY}\n", "utf-8")
    ran = cli("doctor", "--base-url", f"{server.url.replace('//', '//me:pw@')}?key=in-the-query")
    assert "OPENROUTER_API_KEY is set" in ran.out
    for secret in (KEY, ":pw@", "in-the-query"):
        assert secret not in ran.out + ran.err


def test_a_model_without_its_key_says_which_to_set(cli):
    del os.environ["CONTEXT_AGENT_BASE_URL"]
    [problem] = problems(cli("doctor", "--model", "openrouter:some/model"))
    assert "OPENROUTER_API_KEY" in problem


def test_one_problem_does_not_hide_the_others(cli):
    Path("notes.db").write_text("These are notes, and no database. " * 10, "utf-8")
    os.environ.update(CONTEXT_AGENT_RPM="many", CONTEXT_AGENT_TOOL_FACTORIES="nowhere:build")
    rpm, store, factory = problems(cli("doctor", "--store", "notes.db"))
    assert "CONTEXT_AGENT_RPM" in rpm
    assert "not a database" in store
    assert "nowhere" in factory


def test_an_older_store_is_left_for_a_run_to_upgrade(cli):
    Store("old.db").database.close()
    with closing(sqlite3.connect("old.db")) as database, database:
        [(table,)] = database.execute(
            "SELECT name FROM sqlite_master WHERE sql LIKE '%version_num%'"
        )
        database.execute(f"UPDATE {table} SET version_num = '1'")
    before = Path("old.db").read_bytes()
    assert "has format 1, which the next run upgrades" in cli("doctor", "--store", "old.db").out
    assert Path("old.db").read_bytes() == before


def test_a_missing_extra_is_a_problem_only_when_a_setting_needs_it(cli, monkeypatch):
    monkeypatch.setitem(setup_checks.EXTRAS, "tracing", ("--trace", "not-installed-anywhere"))
    ran = cli("doctor")
    assert problems(ran) == []
    assert "uv sync --extra tracing" in ran.out
    [problem] = problems(cli("doctor", "--trace", "calls"))
    assert "uv sync --extra tracing" in problem


def test_an_mcp_server_whose_program_is_missing_is_a_problem(cli):
    servers = {"here": {"command": sys.executable}, "gone": {"command": "no-such-program"}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-8")
    os.environ["CONTEXT_AGENT_MCP_CONFIG"] = "mcp.json"
    ran = cli("doctor")
    [problem] = problems(ran)
    assert re.match("mcp:gone .* `no-such-program`. Install it", problem)
    assert re.search(r"ok +mcp:here, from CONTEXT_AGENT_MCP_CONFIG", ran.out)


@pytest.mark.parametrize("extra", sorted({*PROJECT["optional-dependencies"]} - {"dev"}))
def test_each_extra_is_known_by_what_it_installs(extra):
    names = {Requirement(line).name for line in PROJECT["optional-dependencies"][extra]}
    looked_for = setup_checks.EXTRAS[extra][1].split()
    assert names - {"pydantic-ai-slim"} <= {*looked_for}
    assert extra == "verifier" or all(map(metadata.version, looked_for))  # It is not in `dev`.


def test_on_request_each_model_gets_one_call_and_its_profile_is_shown(cli, server, tmp_path):
    server.says("generator", '{"status": "ready"}')
    ran = cli("doctor", "--call", "--judge-model", "strict-3b", "--mutator-model", "coach")
    assert problems(ran) == []
    assert [call.body["model"] for call in server.calls] == ["scripted", "strict-3b", "coach"]
    assert ran.out.count("takes JSON schemas; wrote the JSON") == 3
    assert "strict-3b gets the small profile as evaluator." in ran.out
    assert "coach gets the large profile as mutator, reflector, curator." in ran.out
    assert list(tmp_path.iterdir()) == []


def test_a_call_shows_a_refused_schema(cli, server):
    refusal = Fault(400, "response_format is not supported")
    server.intercept = lambda call: "response_format" in call.body and refusal
    assert "JSON in words alone; did not write the JSON" in cli("doctor", "--call").out


def test_a_fallback_does_not_hide_a_model_that_fails(cli, server):
    server.intercept = lambda call: call.body["model"] == "scripted" and Fault(401, "Bad key")
    ran = cli("doctor", "--call", "--fallback-model", "spare")
    [problem] = problems(ran)
    assert "scripted failed (HTTP 401: Bad key)" in problem
    assert "spare answered" in ran.out


def test_the_calls_share_one_budget(cli, server):
    os.environ["CONTEXT_AGENT_MAX_CALLS"] = "1"
    assert len(problems(cli("doctor", "--call", "--judge-model", "strict"))) == 1
    assert len(server.calls) == 1
