import os
import sys
from pathlib import Path

import pytest
from scripted import looks_up

EXAMPLE = "context_agent.plugin_examples:build_example_runtime_plugins"
OWN = '''
import sys
from pydantic_ai import FunctionToolset

def search(words: str) -> str:
    """Search the notes. It is quick."""
    print("Searching...")
    return f"Found {words}" if words else sys.exit("Nothing to search for")

def by_name():
    print("Connecting...")
    return {"notes": FunctionToolset([search])}

def by_id(): return [FunctionToolset([search], id="notes")]
def alone(): return FunctionToolset([search], id="notes")
def wrapped(): return {"notes": FunctionToolset([search]).filtered(lambda *_: True)}
def raises(): raise OSError("no route to postgres://me:hush-hush@db")
def exits(): sys.exit("Set NOTES_URL")
def nothing(): pass
def nameless(): return FunctionToolset([search])
def functions(): return {"notes": search}
def spaced(): return {"my notes": FunctionToolset([search])}
def twice(): return {"calendar": FunctionToolset([search])}
async def awaited(): return by_id()
'''


@pytest.fixture(autouse=True)
def own(cli, monkeypatch):
    Path("own.py").write_text(OWN)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own", None)


def use(*factories):
    os.environ["CONTEXT_AGENT_TOOL_FACTORIES"] = ", ".join(factories)


@pytest.mark.parametrize("factory", ["own:by_name", "own.py:by_id", "own:alone", "own:wrapped"])
def test_a_factory_is_listed_with_what_its_tools_do(cli, factory):
    use(factory)
    origin = f"CONTEXT_AGENT_TOOL_FACTORIES ({factory})"
    assert cli("--list-connections").out == f"tool:notes  search: Search the notes [{origin}]\n"


@pytest.mark.parametrize(
    ("factory", "said"),
    [
        ("own", "module:function"),
        ("own:alone own:by_id", "between commas"),
        ("absent:build", "No module named 'absent'"),
        ("absent.py:build", "absent.py"),
        ("own:absent", "no attribute 'absent'"),
        ("own:raises", "OSError: no route to postgres://[key]@db"),
        ("own:exits", "Set NOTES_URL"),
        ("own:nothing", "NoneType, not a toolset"),
        ("own:nameless", "has no id"),
        ("own:functions", "function, not a toolset"),
        ("own:spaced", "'my notes' cannot name"),
        ("own:twice", "tool:calendar is already made by"),
        ("own:awaited", "is async"),
    ],
)
def test_a_factory_that_fails_is_named_and_the_others_load(cli, factory, said):
    use(EXAMPLE, factory, "own:by_id")
    ran = cli("--list-connections", "--json")
    assert [row["key"] for row in ran.json] == ["tool:calculator", "tool:calendar", "tool:notes"]
    [problem] = ran.err.splitlines()
    assert f"({factory})" in problem
    assert said in problem


def test_a_run_names_the_failed_factory_once_and_uses_another(cli, server):
    use("own:raises", EXAMPLE)
    server.roles["generator"] = looks_up("calculate", expression="0.1 + 0.2")
    ran = cli("Add these up", "--connection", "tool:calculator")
    assert (ran.code, ran.out) == (0, "We sell apples, pears, plums. 0.3\n")
    assert ran.err.count("own:raises") == 1


def test_no_factory_runs_for_a_command_that_can_use_no_tool(cli):
    use("own:by_name")
    cli("Judge this text", "--input", "own.py", "--eval-only")
    assert "own" not in sys.modules


def test_what_a_tool_prints_stays_out_of_the_result(cli, server):
    use("own:by_name")
    server.roles["generator"] = looks_up("search", words="figs")
    ran = cli("Say what we sell", "--connection", "tool:notes", "--candidates", 3)
    assert ran.out == "We sell apples, pears, plums. Found figs\n"
    assert ran.err.count("Searching...") == 3


def test_a_tool_that_exits_has_only_failed(cli, server):
    use("own:by_name")
    server.roles["generator"] = looks_up("search", words="")
    ran = cli("Say what we sell", "--connection", "tool:notes", "--candidates", 1, "--json")
    [call] = ran.json["tool_calls"]
    assert (ran.code, call["outcome"]) == (0, "failed")
    assert "Nothing to search for" in call["result"]
