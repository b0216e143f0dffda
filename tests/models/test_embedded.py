"""The whole loop on a real, tiny model. It shows that the plumbing holds, whatever it writes."""

import json
import os

import pytest

from context_agent import ACE, ContextAgent, ContextProgram, Criterion, events
from context_agent.models.schemas import choice, grammar, record, several, string

TINY = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_schema_becomes_a_grammar_for_one_line_of_json():
    rule = grammar(record({"a": several(choice('say "x"'), 0, 2), "b": string(9)})).splitlines()[0]
    option = json.dumps(json.dumps('say "x"'))
    assert rule == (
        rf'root ::= "{{" "\"a\": " "[" (({option}) (", " ({option})){{0,1}})? "]" ", " '
        r'"\"b\": " "\"" ("") string-0-9 "\"" "}"'
    )


@pytest.mark.real_model
def test_the_command_runs_from_a_prompt_to_verdicts_with_no_key(cli):
    del os.environ["CONTEXT_AGENT_BASE_URL"]
    ask = "Write a note to thank a neighbour, in at most 60 words."
    ran = cli(ask, "--model", TINY, "--cycles", 1, "--max-output-tokens", 400, "--json")
    assert (ran.json["models"]["generator"], ran.json["usage"]["cost"]) == (TINY, 0)
    assert ran.json["answered_by"][TINY] >= 2
    assert ran.json["stop_reason"] != "unfinished"


@pytest.mark.real_model
async def test_a_local_judge_gives_readable_verdicts_and_shows_its_progress(fruit):
    seen = []
    result = await ContextAgent(TINY).evaluate(fruit, "We sell apples.", on_event=seen.append)
    assert [verdict.criterion for verdict in result.verdicts] == ["apples", "pears", "plums"]
    assert not any(verdict.status == "ERROR" for verdict in result.verdicts)
    assert any(isinstance(event, events.Wrote) for event in seen)


@pytest.mark.real_model
@pytest.mark.parametrize(
    "draft", ['We sell "apples" \\ pears.\nOpen\tdaily, café too.', "Same line.\n" * 2]
)
async def test_the_server_takes_the_grammar_for_edits(draft):
    program = ContextProgram(
        name="edit",
        mode="edit",
        max_cycles=1,
        criteria=[Criterion(name="plums", check={"contains": "plums"})],
    )
    agent = ContextAgent(TINY, settings={"generator": {"max_tokens": 20}})
    result = await agent.run_program(program, draft)
    assert result.usage.calls == 1, "a refused grammar costs a second call"


@pytest.mark.real_model
async def test_a_local_model_words_criteria_about_material_so_that_bad_news_can_pass():
    program = await ContextAgent(TINY).bootstrap("Summarise this inspection", "The roof leaks.")
    *proposed, guard = program.criteria
    assert guard.name == "facts_supported"
    assert {criterion.pass_when[:8] for criterion in proposed} == {"It says "}


@pytest.mark.real_model
async def test_a_local_model_keeps_to_the_choices_and_its_lessons_name_them():
    ace = ACE(TINY, choices=["fruit", "tool"], reasoning=False, tuning={"embedder": "none"})
    result = await ace.train([("a ripe pear", "fruit"), ("a claw hammer", "tool")])
    assert {c.text for cycle in result.history for c in cycle.candidates} <= {"fruit", "tool"}
    assert ace.playbook.choices_in(ace.playbook.bullets[0].text) >= {"fruit"}
