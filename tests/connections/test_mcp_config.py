import json
import os
import sys
from pathlib import Path

import pytest

from context_agent import load_connections
from context_agent._support import keys
from context_agent.connections.mcp_config import _entries
from context_agent.connections.mcp_server import ServerConfig

PYTHON = json.dumps(sys.executable)
URL = "http://127.0.0.1:9/mcp"  # Listed, and never reached.
SHAPES = {
    "claude-desktop": f"""{{"globalShortcut": "", "mcpServers": {{
        "files": {{"command": {PYTHON}, "args": [], "env": {{"ZONE": "${{ZONE:-UTC}}"}}}},
        "old": {{"command": "gone", "disabled": true, "autoApprove": []}},
        "wiki": {{"type": "streamable-http", "url": "{URL}"}}}}}}""",
    "cursor": f"""{{"mcpServers": {{
        "files": {{"command": {json.dumps(sys.executable + " -m files")}}},
        "wiki": {{"url": "{URL}", "headers": {{"Authorization": "Bearer ${{env:WIKI}}"}}}}}}}}""",
    "vs-code": f"""// Ours.
        {{"inputs": [{{"id": "wiki-pass", "type": "promptString"}},], "servers": {{
        /* On this machine: */
        "files": {{"type": "stdio", "command": {PYTHON}, "cwd": "${{workspaceFolder}}",}},
        "wiki": {{"type": "http", "url": "{URL}", "headers": {{"X": "${{input:wiki-pass}}"}}}},
        }},}}""",
}


@pytest.fixture(autouse=True)
def in_a_folder(cli, monkeypatch):
    monkeypatch.setattr(keys, "_known", set())
    os.environ.update(
        CONTEXT_AGENT_MCP_CONFIG="mcp.json",
        CONTEXT_AGENT_MCP_INPUT_WIKI_PASS="typed-into-the-editor",
        WIKI="from-the-environment",
    )


def found(**servers):
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return load_connections()


def server_of(**written):
    return ServerConfig.of(written).server(Path.cwd())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_editors_file_gives_the_same_list(cli, shape, encoding):
    Path("mcp.json").write_text(SHAPES[shape], encoding, newline="\r\n")
    ran = cli("--list-connections", "--json")
    assert (ran.code, ran.err) == (0, "")
    assert [(row["key"], row["origin"]) for row in ran.json] == [
        (key, "CONTEXT_AGENT_MCP_CONFIG (mcp.json)") for key in ("mcp:files", "mcp:wiki")
    ]


def test_vs_codes_own_settings_may_hold_the_servers():
    Path("mcp.json").write_text(json.dumps({"mcp": {"servers": {"wiki": {"url": URL}}}}))
    assert list(load_connections()) == ["mcp:wiki"]


def test_asking_for_a_disabled_server_says_that_it_is(cli, server):
    Path("mcp.json").write_text(SHAPES["claude-desktop"])
    ran = cli("Say something", "--connection", "mcp:old")
    assert (ran.code, server.calls) == (2, [])
    assert "mcp:old is disabled in mcp.json" in ran.err
    assert "The known ones are: mcp:files, mcp:wiki." in ran.err


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("npx", "expected an object"),
        ({}, 'either a "command" or a "url"'),
        ({"command": "no-such-program"}, "cannot run `no-such-program`"),
        ({"command": "sh", "args": "-c x"}, '"args"'),
        ({"command": "sh", "args": ["a\0"]}, "null character"),
        ({"command": "sh", "cwd": "nowhere"}, "not a folder"),
        ({"command": "sh", "envFile": "no.env"}, "no.env"),
        ({"command": "sh 'x"}, "quote"),
        ({"command": "${EMPTY:-}"}, "cannot run"),
        ({"command": "sh", "args": ["${env:UNSET}"]}, "Set UNSET"),
        ({"command": "sh", "args": ["${input:my-key}"]}, "Set CONTEXT_AGENT_MCP_INPUT_MY_KEY"),
        ({"command": "sh", "args": ["${command:pick}"]}, "only an editor"),
        ({"type": "sse", "url": URL}, '"sse" is not supported'),
        ({"url": "wiki/mcp"}, "full address"),
        ({"url": URL, "headers": {"X": "a\nb"}}, "one line"),
    ],
)
def test_a_bad_server_is_named_once_and_the_others_are_kept(cli, server, entry, said):
    assert list(found(bad=entry, good={"url": URL})) == ["mcp:good"]
    ran = cli("Say something", "--connection", "mcp:bad")
    assert (ran.code, server.calls, ran.err.count("mcp:bad in mcp.json")) == (2, [], 1)
    assert said in ran.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "mcp.json"),
        ('{"servers": {\n"a": {"url" "x"}}}', "line 2"),
        ("[]", "lists no servers"),
        ("[" * 5000, "nested too deeply"),
        (" " * 200_000 + "{}", "100"),
    ],
    ids=["missing", "broken", "empty", "deep", "large"],
)
def test_a_bad_file_costs_only_its_own_servers(cli, text, said):
    os.environ["CONTEXT_AGENT_ENABLE_CLI"] = "1"
    if text:
        Path("mcp.json").write_text(text)
    ran = cli("--list-connections")
    assert ran.out.startswith("cli ")
    assert ran.err.startswith("CONTEXT_AGENT_MCP_CONFIG: ")
    assert said in ran.err


def test_placeholders_and_an_env_file_are_filled_in():
    Path("own.env").write_text("A=from the file\nB=replaced\n")
    env = {"B": "${WIKI}", "C": "${UNSET:-else}", "D": 8080, "E": True, "F": None}
    program = server_of(command="sh", args=["${workspaceFolder}/x", 1], env=env, envFile="own.env")
    assert program.args == [f"{Path.cwd()}/x", "1"]
    assert list(program.env.values()) == [
        "from the file",
        os.environ["WIKI"],
        "else",
        "8080",
        "true",
    ]


@pytest.mark.parametrize("args", [[], ["-i"]])
def test_spaces_around_a_command_are_passed_over(args):
    assert server_of(command=" sh ", args=args).command == "sh"


def test_a_projects_file_starts_its_servers_in_that_project():
    script = Path("a project/serve")
    Path("a project/.vscode").mkdir(parents=True)
    script.touch(0o755)
    os.environ["CONTEXT_AGENT_MCP_CONFIG"] = file = "a project/.vscode/mcp.json"
    servers = {"near": {"command": "./serve"}, "full": {"command": "${workspaceFolder}/serve"}}
    Path(file).write_text(json.dumps({"servers": servers}))
    assert list(load_connections()) == ["mcp:near", "mcp:full"]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "sh", "env": {"GITHUB_PAT": "hush-hush-hush"}},
        {"command": "sh", "env": {"HEADERS": '{"Authorization": "Bearer hush-hush-hush"}'}},
        {"command": "sh", "args": ["--api-key", "hush-hush-hush"]},
        {"command": "sh", "args": ["--token=hush-hush-hush"]},
        {"command": "sh", "args": ["postgres://me:hush-hush-hush@db/shop"]},
        {"url": URL, "headers": {"X-Api-Key": "hush-hush-hush"}},
        {"url": f"{URL}?api_key=hush-hush-hush"},
    ],
)
def test_a_secret_in_the_file_is_hidden_wherever_it_turns_up(entry):
    assert "hush" not in repr(found(one=entry)["mcp:one"])
    assert keys.redact("It is hush-hush-hush.") == "It is [key]."


def test_local_only_leaves_out_a_server_elsewhere():
    os.environ["CONTEXT_AGENT_LOCAL_ONLY"] = "1"
    servers = found(far={"url": "https://wiki.example/mcp"}, near={"url": URL})
    assert list(servers) == ["mcp:near"]
    assert "wiki.example is not on this machine" in servers.problems["mcp:far"]


@pytest.mark.parametrize(
    "typed",
    [r"C:\Users\tom\node.exe", r"C:\tools\node.exe", r"\\server\share", r".\bin\run", r"^\d+$"],
)
def test_a_pasted_windows_path_keeps_its_backslashes(typed):
    escaped = json.dumps([typed, 'two\n"lines"'])[1:-1]
    Path("mcp.json").write_text(f"""// Tom's, in C:\\Users
        {{"servers": {{"a": {{"args": ["{typed}", {escaped}]}}}}}}""")
    with pytest.warns(UserWarning, match="line 2: backslashes were kept as typed"):
        assert _entries(Path("mcp.json")) == {"a": {"args": [typed, typed, 'two\n"lines"']}}
