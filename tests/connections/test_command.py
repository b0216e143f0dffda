import os
from pathlib import Path
from unittest import mock

import pytest
from scripted import looks_up

from context_agent.cli import screen
from context_agent.connections import command

ASK = "Say which system this is"


@pytest.fixture
def call(cli, server):
    os.environ["CONTEXT_AGENT_ENABLE_CLI"] = "1"

    def run(line):
        server.roles["generator"] = looks_up("run_command", command=line)
        ran = cli(ASK, "--connection", "cli", "--candidates", 1, "--json")
        [made] = ran.json["tool_calls"]
        return made["outcome"], made["result"], ran.err

    return run


def test_without_its_variable_the_tool_is_refused_by_name(cli, server):
    ran = cli(ASK, "--connection", "cli")
    assert ran.code == 2
    assert "CONTEXT_AGENT_ENABLE_CLI=1" in ran.err
    assert not server.calls
    assert cli("--list-connections").out == ""


def test_the_list_needs_no_model_and_says_where_a_key_came_from(cli):
    del os.environ["CONTEXT_AGENT_MODEL"], os.environ["CONTEXT_AGENT_BASE_URL"]
    os.environ["CONTEXT_AGENT_ENABLE_CLI"] = "1"
    ran = cli("--list-connections")
    assert (ran.code, ran.err) == (0, "")
    assert ran.out.startswith("cli  Runs a command")
    assert ran.out.endswith("[CONTEXT_AGENT_ENABLE_CLI]\n")


def test_the_run_shows_what_bootstrap_picked(cli, server):
    os.environ["CONTEXT_AGENT_ENABLE_CLI"] = "1"
    server.says("choice", '{"connections": ["cli"]}')
    server.roles["generator"] = looks_up("run_command", command="uname -s")
    ran = cli(ASK)
    assert "Connections: cli" in ran.err
    assert os.uname().sysname in ran.out


def test_a_question_is_not_padded_with_criteria_that_no_tool_can_meet(call, server):
    call("uname -s")
    [asked] = server.of("bootstrap")
    assert "ask for nothing more" in asked.prompt
    assert "Give 1 to 7 criteria" in asked.prompt


@pytest.mark.parametrize(
    "line", ["touch made", "./uname", "date -f secrets", "cat /etc/os-release x", "env uname"]
)
def test_a_command_that_is_not_listed_is_refused_although_the_connection_is_named(call, line):
    outcome, _, err = call(line)
    assert outcome == "refused"
    assert "CONTEXT_AGENT_CLI_ALLOW" in err
    assert not Path("made").exists()


@pytest.mark.parametrize("line", ["uname > made", "uname ; touch made", "uname $(touch made)", "'"])
def test_there_is_no_shell(call, line):
    assert call(line)[0] == "failed"
    assert not Path("made").exists()


def test_on_a_terminal_the_user_may_allow_another_command(call, monkeypatch):
    monkeypatch.setattr("context_agent.cli.display.confirm", lambda said: "touch made" in said)
    assert call("touch made")[0] == "returned"
    assert Path("made").exists()


def test_ctrl_c_at_the_question_is_no_answer_and_a_resumed_run_asks_again(cli, server, monkeypatch):
    os.environ["CONTEXT_AGENT_ENABLE_CLI"] = "1"
    user = mock.Mock(side_effect=[KeyboardInterrupt, "y"])
    monkeypatch.setattr(screen, "can_ask", lambda: True)
    monkeypatch.setattr(screen.console, "input", user)
    server.roles["generator"] = looks_up("run_command", command="touch made")
    stopped = cli(ASK, "--connection", "cli", "--candidates", 3)
    assert (stopped.code, user.call_count, Path("made").exists()) == (130, 1, False)
    assert cli("runs", "resume", stopped.run_id).code == 0
    assert Path("made").exists()


def test_an_added_command_runs_with_no_keys(call):
    os.environ.update(CONTEXT_AGENT_CLI_ALLOW="git status, env", ODDLY_NAMED="hush")
    outcome, result, _ = call("env")
    assert outcome == "returned"
    assert "PATH=" in result
    assert "ODDLY_NAMED" not in result


def test_a_command_has_limits_of_time_and_output(call, monkeypatch):
    os.environ["CONTEXT_AGENT_CLI_ALLOW"] = "sleep *,head *"
    assert len(call("head -c 3000000 /dev/zero")[1]) < 13_000
    monkeypatch.setattr(command, "SECONDS", 0.1)
    assert "did not finish" in call("sleep 100")[1]
