import pytest
from scripted import Answer

from context_agent import ContextProgram, Criterion
from context_agent.checks import Keeps

APPLES = Criterion(name="apples", pass_when="It mentions apples")
PROGRAM = ContextProgram(name="p", request="Write a note", criteria=[APPLES], max_cycles=1)


def writer(briefed="Buy apples.", unbriefed="We are open.", combined="We are open: buy apples."):
    def write(call):
        if call.tag("attempt"):
            return combined
        return briefed if "mentions apples" in call.prompt else unbriefed

    return write


async def test_the_first_candidate_is_made_from_a_briefed_and_an_unbriefed_attempt(agent, server):
    server.roles["generator"] = writer()
    result = await agent.run_program(PROGRAM)
    assert result.best_output == "We are open: buy apples."
    assert all(text in server.of("generator")[2].prompt for text in ("Buy apples.", "We are open."))
    assert len(server.calls) == (await agent.estimate(PROGRAM)).calls == 4


@pytest.mark.parametrize("failing", ["unbriefed", "combined"])
async def test_an_unusable_answer_does_not_lose_the_usable_one(agent, server, failing):
    server.roles["generator"] = writer(**{failing: Answer("We are", "length")})
    assert (await agent.run_program(PROGRAM)).best_output == "Buy apples."


async def test_a_number_of_candidates_that_the_user_sets_is_kept(agent, server):
    server.roles["generator"] = writer()
    result = await agent.run_program(PROGRAM.replace(candidates=2))
    assert [c.text for c in result.history[-1].candidates] == ["Buy apples."] * 2


async def test_the_writer_is_told_which_rules_code_will_look_for(agent, server):
    rules = Criterion(name="rules", check=Keeps(keeps="rules", exempt=["swear"]))
    program = PROGRAM.replace(criteria=[APPLES, rules], candidates=1)
    await agent.run_program(program, "Never guess. Never swear.")
    told = server.of("generator")[0].prompt
    assert "- Never guess." in told
    assert "- Never swear." not in told
