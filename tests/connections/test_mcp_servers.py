"""The real command, against a server made with the MCP SDK."""

import asyncio
import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from forked import start
from scripted import Fault, calls_tool, looks_up

from context_agent import load_connections
from context_agent.connections import mcp_guard, mcp_toolset
from context_agent.engine import toolbox

ORCHARD = [sys.executable, str(Path(__file__).with_name("orchard.py"))]
SECRET = "a-secret-of-the-orchard"
ASK = ["Say what apples cost", "--candidates", 1, "--json"]
NAMED = [*ASK, "--connection", "mcp:orchard"]
slow = pytest.mark.server


def configure(**servers):
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    os.environ["CONTEXT_AGENT_MCP_CONFIG"] = "mcp.json"


def over_stdio(mode="", folder=".", **more):
    Path(folder).mkdir(exist_ok=True)
    return {"command": ORCHARD[0], "args": [ORCHARD[1], folder, mode], **more}


def starts(folder="."):
    return len(Path(folder, "starts").read_text().split())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_are_gone():
    with Path("alive").open("a") as alive, suppress(BlockingIOError):
        fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def the_one_error(ran):
    assert (ran.code, ran.json["stop_reason"]) == (3, "fault")
    assert ran.err.count(ran.json["error"]) == 1
    assert "Traceback" not in ran.err
    return ran.json["error"]


@pytest.fixture(autouse=True)
def no_process_is_left(cli):
    yield
    wait_for(all_are_gone)


@pytest.fixture
def over_http(no_process_is_left):
    running = []

    def serve(mode="http", token=SECRET, path="/mcp"):
        command = [*ORCHARD, ".", mode]
        running.append(subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True))
        url = f"http://127.0.0.1:{int(running[-1].stdout.readline())}{path}"
        return {"url": url, "headers": {"Authorization": f"Bearer {token}"}}

    yield serve
    for process in running:
        with process:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(params=["stdio", "http", "http-json"])
def any_transport(request, over_http):
    configure(orchard=over_stdio() if request.param == "stdio" else over_http(request.param))


def test_only_the_chosen_server_starts_and_only_once(cli, server):
    configure(orchard=over_stdio("chatty"), other=over_stdio(folder="other"))
    assert cli("--list-connections").out.count("mcp:") == 2
    assert not Path("starts").exists()
    server.says("choice", '{"connections": ["mcp:orchard"]}')
    server.roles["generator"] = looks_up("price", fruit="apples")
    ran = cli("Say what apples cost", "--candidates", 3)
    assert (ran.code, ran.out) == (0, "We sell apples, pears, plums. 4711 cents\n")
    assert "Connections: mcp:orchard" in ran.err
    assert "Welcome" not in ran.err
    assert "4711 cents" in server.of("judge")[0].tag("material")
    assert starts() == 1
    assert not Path("other/starts").exists()


@slow
def test_each_kind_of_answer_reaches_the_writer_as_text(cli, server, any_transport):
    server.says(
        "generator",
        calls_tool("price", fruit="apples"),
        calls_tool("price", fruit="kiwis"),
        calls_tool("price", colour="red"),
        calls_tool("photo"),
        calls_tool("catalogue", megabytes=5),
        "apples pears plums",
    )
    ran = cli(*NAMED)
    price, kiwis, colour, photo, catalogue = ran.json["tool_calls"]
    assert (ran.code, price["result"]) == (0, "4711 cents")
    assert (kiwis["outcome"], colour["outcome"]) == ("failed", "failed")
    assert "We have no kiwis" in kiwis["result"]
    assert photo["result"] == "[image/png, 3,000 bytes, left out]"
    assert len(catalogue["result"]) < toolbox.LONGEST_RESULT + 100
    assert ran.err.count("returned 5,000,000 characters") == 1


@slow
def test_a_tools_name_is_made_one_that_providers_accept(cli, server):
    configure(orchard=over_stdio())

    def write(call):
        names = [tool["function"]["name"] for tool in call.body["tools"]]
        assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in names)
        return looks_up(next(name for name in names if name.startswith("stock")))(call)

    server.roles["generator"] = write
    [call] = cli(*NAMED).json["tool_calls"]
    assert (call["tool"][:15], call["result"]) == ("stock.count/all", "12")


@slow
def test_a_tool_without_the_read_only_hint_runs_only_if_its_server_was_named(cli, server):
    configure(orchard=over_stdio())
    server.says("choice", '{"connections": ["mcp:orchard"]}')
    server.roles["generator"] = looks_up("order", fruit="pears")
    assert "--connection mcp:orchard" in cli(*ASK).err
    assert not Path("orders").exists()
    cli(*NAMED)
    assert Path("orders").read_text() == "pears\n"


@slow
def test_a_resumed_run_does_not_order_again(cli, server):
    configure(orchard=over_stdio())
    server.roles["generator"] = looks_up("order", fruit="pears")
    server.intercept = lambda call: Fault(401) if call.role == "judge" else None
    paused = cli(*NAMED)
    server.intercept = lambda call: None
    assert (paused.code, cli("runs", "resume", paused.run_id).code) == (3, 0)
    assert Path("orders").read_text() == "pears\n"


@slow
def test_a_server_gets_its_own_secrets_alone_and_none_is_kept(cli, server):
    os.environ.update(OPENAI_API_KEY="the-key-of-the-model", SHOP="a-licence-from-outside")
    own = {"SHOP_TOKEN": "${SHOP}", "DB": "postgres://me:a-long-password@db/x"}
    configure(orchard=over_stdio(env=own))
    server.roles["generator"] = looks_up("environment")
    ran = cli(*NAMED, "--report", "r.html")
    seen = ran.json["tool_calls"][0]["result"]
    assert "'SHOP_TOKEN': '[key]'" in seen
    assert "OPENAI_API_KEY" not in seen
    kept = [
        path.read_bytes()
        for path in (Path("r.html"), *Path("store").glob("runs.db*"))
        if path.is_file()
    ]
    everything = str([*kept, ran, cli("--list-connections"), server.calls])
    assert "a-licence-from-outside" not in everything
    assert "a-long-password" not in everything


def test_a_server_that_crashes_at_once_is_quoted_without_its_secret(cli, server):
    configure(orchard=over_stdio("crash", env={"ORCHARD_LICENCE": SECRET}))
    error = the_one_error(cli(*NAMED))
    assert error.startswith("mcp:orchard would not start. It exited with code 1.")
    assert "the key [key] was refused" in error
    assert not server.of("generator")


@slow
def test_a_server_that_never_speaks_is_stopped(cli, monkeypatch):
    monkeypatch.setattr(mcp_toolset, "START_SECONDS", 1)
    configure(orchard=over_stdio("mute"))
    assert "would not start. It did not answer in 1 s" in the_one_error(cli(*NAMED))


@slow
def test_a_server_that_writes_without_end_is_stopped(cli):
    configure(orchard=over_stdio("flood"))
    assert "a message of over" in the_one_error(cli(*NAMED))


@slow
@pytest.mark.parametrize("mode", ["http", "http-json"])
def test_a_message_over_http_has_the_same_limit(cli, server, over_http, mode, monkeypatch):
    monkeypatch.setattr(mcp_guard, "MAX_MESSAGE_BYTES", 1_000_000)
    configure(orchard=over_http(mode))
    server.roles["generator"] = looks_up("catalogue", megabytes=2)
    assert "a message of over" in the_one_error(cli(*NAMED))


@slow
def test_a_server_that_dies_in_a_call_costs_one_error(cli, server, any_transport):
    server.roles["generator"] = looks_up("die")
    error = the_one_error(cli(*NAMED, "--candidates", 3))
    # Another candidate may be the first to find it gone.
    assert error.startswith(("mcp:orchard failed during die.", "mcp:orchard did not list its"))
    assert "out of cider" in error or "Check that it is running" in error


@slow
def test_a_server_that_hangs_in_a_call_costs_one_error(cli, server, any_transport, monkeypatch):
    def write(call):  # Only now, since listing the tools has the same limit.
        monkeypatch.setattr(toolbox, "TOOL_SECONDS", 1)
        return calls_tool("hang")

    server.roles["generator"] = write
    assert "mcp:orchard did not answer in 1 s" in the_one_error(cli(*NAMED))


@slow
@pytest.mark.parametrize(
    ("wrong", "said"),
    [({"token": "not-the-right-token"}, "401"), ({"path": "/k3y-in-path"}, "404")],
)
def test_a_refusal_over_http_gives_its_status(cli, over_http, wrong, said):
    configure(orchard=over_http(**wrong))
    error = the_one_error(cli(*NAMED))
    assert f"It answered {said}" in error
    assert not any(value in error for value in wrong.values())


@slow
def test_an_address_where_nothing_listens_any_more(cli, over_http):
    configure(orchard=over_http())
    os.killpg(int(Path("starts").read_text()), signal.SIGKILL)
    wait_for(all_are_gone)
    assert "Check that it is running" in the_one_error(cli(*NAMED))


@slow
@pytest.mark.parametrize(
    ("mode", "sign", "sent", "code"),
    [
        ("", "hanging", signal.SIGINT, 130),
        ("mute", "starts", signal.SIGINT, 130),
        ("", "hanging", signal.SIGKILL, -signal.SIGKILL),
    ],
)
def test_a_server_does_not_outlive_the_command(server, mode, sign, sent, code):
    configure(orchard=over_stdio(mode))
    server.roles["generator"] = looks_up("hang")
    command = start(*NAMED)
    wait_for(Path(sign).exists)
    os.kill(command.pid, sent)
    command.join(60)
    assert command.exitcode == code
    assert "Traceback" not in Path("out.err").read_text()


@slow
def test_runs_at_once_share_a_server_and_a_later_run_starts_it_anew(make_agent, server, fruit):
    configure(orchard=over_stdio())
    connections, program = load_connections(), fruit.replace(connections=["mcp:orchard"])

    async def run_two():
        agent = make_agent(connections=connections)
        return await asyncio.gather(agent.run_program(program), agent.run_program(program))

    server.roles["generator"] = looks_up("die")
    assert [result.stop_reason for result in asyncio.run(run_two())] == ["fault"] * 2
    server.roles["generator"] = looks_up("price", fruit="apples")
    assert [result.stop_reason for result in asyncio.run(run_two())] == ["passed"] * 2
    assert starts() == 2
