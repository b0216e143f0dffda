"""A small model revises a skill's description and body apart, and code keeps the frame."""

import json

import pytest
from scripted import Answer

from context_agent import ContextProgram, Criterion

SKILL = "---\nname: shop # ours\ndescription: Helps.\nlicense: MIT\n---\n\nSell things.\n"
BETTER = "Sells: apples. Use when asked."


@pytest.fixture
def improve(make_agent, server):
    async def run(body, description=BETTER):
        described = json.dumps({"description": description})
        server.roles["generator"] = lambda c: described if c.tag("old-description") else body
        criteria = [
            Criterion(name="trigger", pass_when="The description mentions apples"),
            Criterion(name="steps", pass_when="It mentions pears"),
        ]
        program = ContextProgram(name="skill", criteria=criteria, max_cycles=1)
        return await make_agent(profile="small", careful=False).run_program(program, SKILL)

    return run


async def test_each_part_is_written_apart_and_the_frame_stays(improve, server):
    result = await improve("Sell pears.")
    assert result.best_output == SKILL.replace("things", "pears").replace("Helps.", f"'{BETTER}'")
    assert server.of("generator")[0].tag("draft") == "Sell things."


async def test_a_body_that_runs_on_does_not_hold_back_the_description(improve):
    result = await improve(Answer("Sell pears and", "length"))
    assert result.best_output == SKILL.replace("Helps.", f"'{BETTER}'")


async def test_a_description_that_the_grammar_cut_off_is_not_used(improve):
    result = await improve("Sell pears.", ("apples " * 50)[:300])
    assert result.best_output == SKILL.replace("things", "pears")


async def test_a_small_judge_sees_the_description_alone_when_asked_about_it(make_agent, server):
    criteria = [
        Criterion(name="trigger", pass_when="The description mentions apples"),
        Criterion(name="steps", pass_when="It mentions pears"),
    ]
    program = ContextProgram(name="skill", criteria=criteria)
    await make_agent(profile="small").evaluate(program, SKILL)
    shown = {name: call.tag("text") for call in server.of("judge") for name in call.criteria}
    assert shown == {"trigger": "Helps.", "steps": SKILL.strip()}
