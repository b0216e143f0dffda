import asyncio
import os
import threading
from dataclasses import dataclass

import pytest
from pydantic_ai.toolsets import FunctionToolset, WrapperToolset
from scripted import Fault, calls_tool, looks_up

from context_agent import Budget, Connection, Criterion, InputError, Store, load_program, reports
from context_agent.bootstrap.guards import FACTS_SUPPORTED
from context_agent.engine import toolbox


@dataclass
class Shop(WrapperToolset):
    """Counts its calls, and the times that it was opened from closed."""

    def __post_init__(self):
        self.depth = self.starts = 0

    async def __aenter__(self):
        self.starts += not self.depth
        self.depth += 1
        return self

    async def __aexit__(self, *_):
        self.depth -= 1


@pytest.fixture
def ran():
    return []


@pytest.fixture
def shop(ran):
    tools = FunctionToolset()

    @tools.tool_plain(metadata={"read_only": True})
    async def price(fruit: str) -> str:
        ran.append(fruit)
        if fruit == "slow":
            await asyncio.Event().wait()
        return {"apples": "4711 cents", "all": "x" * 5_000_000, "key": os.environ.get("A_TOKEN")}[
            fruit
        ]

    @tools.tool_plain
    def order(fruit: str) -> str:
        ran.append(f"order {fruit}")
        return "ordered"

    @tools.tool_plain(requires_approval=True)
    def refund() -> str:
        ran.append("refund")
        return "refunded"

    return Shop(tools)


@pytest.fixture
def connected(make_agent, shop):
    connections = {"tool:shop": Connection(shop, "Prices of fruit")}
    return lambda **options: make_agent(connections=connections, **options)


@pytest.fixture
def program(fruit):
    return fruit.replace(connections=["tool:shop"]).with_criteria([FACTS_SUPPORTED])


async def test_the_judge_sees_what_was_looked_up_and_the_report_shows_it(
    connected, server, program, tmp_path
):
    server.roles["generator"] = looks_up("price", fruit="apples")
    result = await connected().run_program(program)
    assert result.passed
    [asked] = server.of("judge")
    assert "4711 cents" in asked.tag("material")
    assert "stand in no source" not in asked.prompt
    assert result.usage.tool_calls == 1
    for name in ("r.html", "r.md"):
        assert "4711 cents" in reports.render(result, tmp_path / name).split("Connections: ")[1]


async def test_the_judge_is_told_when_a_figure_was_not_looked_up(connected, server, program):
    server.says("generator", "We sell apples, pears and plums at 4711 cents.")
    result = await connected().run_program(program)
    [asked] = server.of("judge")
    assert "No tool was called" in asked.tag("material")
    assert "stand in no source: 4711" in asked.prompt
    assert result.notes == ("The writer of this text called no tool.",)


async def test_a_revision_rests_on_the_calls_of_the_text_that_it_revises(
    connected, server, program, ran
):
    replies = calls_tool("price", fruit="apples"), "We sell apples.", "apples pears plums: 4711"
    server.says("generator", *replies)
    assert (await connected().run_program(program)).passed
    assert ran == ["apples"]
    assert "4711 cents" in server.of("generator")[-1].tag("tool-result")
    assert "4711 cents" in server.of("judge")[-1].tag("material")


async def test_a_connection_starts_once_for_a_run_and_not_for_an_estimate(
    connected, server, program, shop
):
    await connected().estimate(program)
    assert shop.starts == 0
    await connected().run_program(program.replace(candidates=3))
    assert (shop.starts, shop.depth) == (1, 0)


async def test_bootstrap_picks_from_the_list_and_ignores_what_is_not_on_it(connected, server):
    server.says("choice", '{"connections": ["tool:shop", "cli"]}')
    program = await connected().bootstrap("Say what apples cost")
    assert '"tool:shop": Prices of fruit' in server.of("choice")[0].prompt
    assert program.connections == ("tool:shop",)
    assert FACTS_SUPPORTED.name in [criterion.name for criterion in program.criteria]


async def test_a_forced_connection_spares_the_choice(connected, server):
    result = await connected().run("Say what apples cost", connections=["tool:shop"])
    assert result.connections == ("tool:shop",)
    assert not server.of("choice")


async def test_an_unknown_key_is_refused_before_anything_is_spent(connected, server, fruit):
    with pytest.raises(InputError, match=r"(?s)'tool:shp'.*known ones are: tool:shop"):
        await connected().run("Say what apples cost", connections=["tool:shp"])
    with pytest.raises(InputError, match="'mcp:x'"):
        await connected().run_program(fruit.replace(connections=["mcp:x"]))
    assert not server.calls


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({}, "refused"),
        ({"consent": lambda _: False}, "refused"),
        ({"consent": lambda _: "no"}, "refused"),
        ({"consent": lambda _: asyncio.sleep(0, False)}, "refused"),
        ({"consent": lambda _: asyncio.sleep(0, True)}, "returned"),
        ({"consent": lambda question: "order" in question}, "returned"),
        ({"connections": ["tool:shop"]}, "returned"),
    ],
)
async def test_a_tool_that_may_change_things_needs_consent_or_its_connection_named(
    connected, server, program, ran, options, outcome
):
    server.roles["generator"] = looks_up("order", fruit="pears")
    result = await connected().run_program(program, **options)
    assert [call.outcome for call in result.tool_calls] == [outcome]
    assert ran == ["order pears"] * (outcome == "returned")


@pytest.mark.parametrize("agrees", [True, False])
async def test_a_tool_that_requires_approval_asks_although_its_connection_is_named(
    connected, server, program, ran, agrees
):
    server.roles["generator"] = looks_up("refund")
    await connected().run_program(program, connections=["tool:shop"], consent=lambda _: agrees)
    assert ran == ["refund"] * agrees


async def test_the_user_is_asked_once_for_all_candidates(connected, server, program, ran):
    server.roles["generator"], asked = looks_up("order", fruit="pears"), []
    await connected().run_program(
        program.replace(candidates=3), consent=lambda question: not asked.append(question)
    )
    assert (len(asked), len(ran)) == (1, 3)


async def test_an_async_consent_is_asked_once_too(connected, server, program, ran):
    server.roles["generator"], asked = looks_up("order", fruit="pears"), []

    async def consent(question):
        asked.append(question)
        return await asyncio.sleep(0.05, False)

    await connected().run_program(program.replace(candidates=3), consent=consent)
    assert (len(asked), ran) == (1, [])


async def test_an_async_function_that_nothing_would_wait_for_is_refused(agent, fruit, tmp_path):
    async def no(_):
        return False

    with pytest.raises(InputError, match="`on_event` cannot be async"):
        await agent.run_program(fruit, on_event=no)
    (path := tmp_path / "p.yaml").write_text("name: p\ncriteria: [{name: c, check: {command: ls}}]")
    with pytest.raises(InputError, match="`allow_exec` cannot be async"):
        load_program(path, allow_exec=no)


async def test_a_resumed_run_repeats_no_tool_call(connected, server, program, ran, tmp_path):
    server.roles["generator"] = looks_up("order", fruit="pears")
    server.intercept = lambda call: Fault(401) if call.role == "judge" else None
    options = {"run_id": "r", "connections": ["tool:shop"]}
    agent = connected(store=Store(tmp_path / "s.db"))
    assert (await agent.run_program(program, **options)).stop_reason == "fault"
    server.intercept = lambda call: None
    result = await agent.run_program(program, **options)
    assert result.passed
    assert (ran, result.usage.tool_calls, len(result.tool_calls)) == (["order pears"], 1, 1)


async def test_tool_calls_count_against_the_budget(connected, server, program, ran):
    server.says("generator", calls_tool("price", fruit="apples"))
    result = await connected(budget=Budget(max_tool_calls=2)).run_program(program)
    assert (result.stop_reason, len(ran)) == ("budget", 2)
    assert "tool calls, 2. Raise `max_tool_calls`" in result.error


async def test_a_model_that_never_stops_calling_gives_no_text(connected, server, program, ran):
    server.says("generator", calls_tool("price", fruit="apples"))
    result = await connected().run_program(program.replace(max_cycles=1))
    assert len(ran) == toolbox.MOST_CALLS
    assert "went on calling tools" in result.history[0].candidates[0].defect


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (calls_tool("price", fruit="kiwis"), "KeyError"),
        (calls_tool("price", colour="red"), "fruit"),
        (calls_tool("prize"), "price"),
    ],
)
async def test_a_bad_call_is_explained_to_the_model(connected, server, program, first, told):
    server.says("generator", first, "apples pears plums")
    assert (await connected().run_program(program)).passed
    assert told in server.of("generator")[1].tool_results[0]


async def test_a_huge_result_is_cut_with_one_notice(connected, server, program):
    server.roles["generator"], events = looks_up("price", fruit="all"), []
    result = await connected().run_program(program.replace(candidates=2), on_event=events.append)
    assert all(len(call.result) < toolbox.LONGEST_RESULT + 100 for call in result.tool_calls)
    assert sum("5,000,000 characters" in getattr(e, "message", "") for e in events) == 1


async def test_a_tool_that_hangs_pauses_the_run(connected, server, program, shop, monkeypatch):
    monkeypatch.setattr(toolbox, "TOOL_SECONDS", 0.5)
    server.roles["generator"] = looks_up("price", fruit="slow")
    result = await connected().run_program(program)
    assert (result.stop_reason, shop.depth) == ("fault", 0)
    assert "tool:shop did not answer" in result.error


async def test_a_plain_function_that_hangs_holds_up_neither_a_stop_nor_the_exit(
    make_agent, server, fruit
):
    loop, over, threads = asyncio.get_running_loop(), threading.Event(), []

    def hang() -> str:
        threads.append(threading.current_thread())
        loop.call_soon_threadsafe(running.cancel)
        return str(over.wait(30))

    server.roles["generator"] = looks_up("hang")
    agent = make_agent(connections={"tool:x": Connection(FunctionToolset([hang]), "Hangs")})
    running = asyncio.create_task(agent.run_program(fruit, connections=["tool:x"]))
    await asyncio.wait([running])
    assert [(thread.is_alive(), thread.daemon) for thread in threads] == [(True, True)]
    over.set()


async def test_no_question_holds_up_a_call_that_is_under_way(make_agent, server, fruit):
    happened = []

    async def order(fruit: str) -> str:
        await asyncio.sleep(0.05)
        happened.append("ordered")
        return "ordered"

    both, other = (calls_tool("order", fruit=name) for name in ("apples", "pears"))
    both.tool_calls.append(other.tool_calls[0] | {"id": "c2"})
    server.says("generator", both, "apples pears plums")
    agent = make_agent(connections={"tool:x": Connection(FunctionToolset([order]), "Orders")})
    program = fruit.replace(connections=["tool:x"])
    await agent.run_program(program, consent=lambda _: not happened.append("asked"))
    assert happened == ["asked", "ordered"] * 2


async def test_a_key_in_a_result_reaches_neither_the_model_nor_the_result(
    connected, server, program
):
    os.environ["A_TOKEN"] = "a-very-secret-token"
    server.roles["generator"] = looks_up("price", fruit="key")
    result = await connected().run_program(program)
    assert result.tool_calls[0].result == "[key]"
    assert "very-secret" not in str([call.body for call in server.calls])


async def test_the_tools_of_two_connections_keep_apart(make_agent, server, shop, fruit):
    both = {key: Connection(shop, "Prices") for key in ("tool:a", "mcp:b")}
    server.roles["generator"] = looks_up("mcp_b_price", fruit="apples")
    result = await make_agent(connections=both).run_program(fruit, connections=list(both))
    assert [(call.connection, call.tool) for call in result.tool_calls] == [("mcp:b", "price")]


async def test_a_connection_that_cannot_start_leaves_the_draft(make_agent, server, fruit):
    class Broken(FunctionToolset):
        async def __aenter__(self):
            raise OSError("no route")

    agent = make_agent(connections={"tool:x": Connection(Broken(), "Broken")})
    program = fruit.replace(criteria=[Criterion(name="short", check={"max_words": 1})])
    result = await agent.run_program(program, "My draft.", connections=["tool:x"])
    assert (result.stop_reason, result.best_output) == ("fault", "My draft.")
    assert "tool:x failed: OSError('no route')" in result.error
    assert not server.calls
