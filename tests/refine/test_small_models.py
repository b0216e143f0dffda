"""What is done differently for a small model."""

import pytest
from scripted import proposal

from context_agent import ContextProgram, Criterion
from context_agent.constraints import is_exact, other_demands

SECTIONS = "It has exactly 4 sections and mentions apples"


def small(agent):
    agent.models.profile, agent.models.careful = "small", False
    return agent


@pytest.fixture
def never():
    criteria = [Criterion(name="kiwi", check={"contains": "kiwi"})]
    return ContextProgram(name="ad", request="Write an ad.", criteria=criteria, max_cycles=2)


async def test_the_mutators_call_goes_to_a_second_way_of_trying(agent, server, never):
    result = await small(agent).run_program(never)
    tries = [[candidate.task for candidate in cycle.candidates] for cycle in result.history]
    assert tries == [["write"], ["revise", "write"]]
    assert len(server.calls) == 3 == (await agent.estimate(never)).calls


async def test_a_mutator_that_the_user_chose_is_asked(make_agent, server, never):
    agent = small(make_agent(mutator_model="coach"))
    await agent.run_program(never)
    assert len(server.of("mutator")) == 1


@pytest.mark.parametrize(("draft", "opening"), [(None, "Write an ad."), ("Buy.", "<request>")])
async def test_the_request_is_tagged_only_beside_data(agent, server, never, draft, opening):
    await small(agent).run_program(never, draft)
    assert server.calls[0].prompt.startswith(opening)


async def test_a_guess_at_an_exact_demand_improves_the_draft_but_is_no_pass(agent):
    criteria = [Criterion(name="apples", pass_when=SECTIONS, required=True)]
    program = ContextProgram(name="ad", criteria=criteria)
    assert (await agent.run_program(program, "Buy.")).passed
    result = await small(agent).run_program(program, "Buy.")
    assert (result.passed, result.stop_reason) == (False, "undecided")
    assert "apples" in result.best_output
    assert [verdict.status for verdict in result.verdicts] == ["ERROR"]


async def test_it_may_not_make_up_an_exact_demand(agent, server):
    made_up = proposal("apples", "pears").replace("It mentions apples", SECTIONS)
    server.says("bootstrap", made_up)
    assert [c.name for c in (await small(agent).bootstrap("Write an ad.")).criteria] == ["pears"]


@pytest.mark.parametrize(
    ("wording", "exact"),
    [
        ("Each bullet has at most ten words", True),
        ("Mention the brand at least twice, or at least 3 times", True),
        ("It quotes the clause verbatim", True),
        ("Headings are in capital letters", True),
        ("It names at least two risks", False),
        ("It says to take the tablets at most 3 times a day", False),
        ("It does not repeat itself", False),
    ],
)
def test_what_is_exact(wording, exact):
    assert is_exact(wording) == exact


@pytest.mark.parametrize(
    ("prompt", "demands"),
    [
        ("Write a note in under 50 words.", []),
        ("Write a guide that has 4 sections.", ["Write a guide that has 4 sections."]),
        (
            "Write an ad. Use no commas, and put at least 3 words in capital letters.",
            ["Use no commas, and put at least 3 words in capital letters."],
        ),
        (
            "Write an ad. Keep it calm (1. no hype; 2. no slang).",
            ["Keep it calm (1. no hype; 2. no slang)."],
        ),
    ],
)
def test_a_demand_that_no_check_covers_is_kept(prompt, demands):
    assert other_demands(prompt) == demands
