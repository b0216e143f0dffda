"""A teacher beside a target, and the trial of each lesson."""

import json
from pathlib import Path

import pytest

from context_agent import Budget, Store

ROW = [("What is twice 21?", "42")]
TEACHER = "scripted"


def lessons(*thens):
    return json.dumps({"lessons": [{"when": "", "then": then} for then in thens]})


@pytest.fixture
def doubler(pupil):
    """It gets the row right only if it is told to double."""
    pupil.roles["generator"] = lambda call: "42" if "Double" in call.tag("playbook") else "23"
    return pupil


async def test_the_target_answers_and_is_tried_while_the_model_teaches(make_ace, doubler):
    doubler.says("reflector", lessons("Double it"))
    ace = make_ace(target_model="pupil-1b")
    result = await ace.train(ROW)
    await ace.run(ROW[0][0])
    asked = [(call.role, call.body["model"]) for call in doubler.calls]
    answer = ("generator", "pupil-1b")
    assert asked == [answer, ("reflector", TEACHER), answer, answer]
    assert result.notes[-1] == "Lessons, counted by row: 1 worked when tried on the row."
    assert not any("42" in call.system + call.prompt for call in doubler.of("generator"))


@pytest.mark.parametrize(("target", "is_told"), [("pupil-1b", True), (None, False)])
async def test_a_large_reflector_is_told_of_a_small_reader(make_ace, doubler, target, is_told):
    doubler.says("reflector", lessons("the answer is 42"))
    result = await make_ace(target_model=target, choices=["23", "42"]).train(ROW)
    [asked] = doubler.of("reflector")
    assert ("A small model will read" in asked.system) == is_told
    assert ("Name no other choice" in asked.system) == is_told
    assert len(doubler.of("generator")) == 1
    assert "1 named the right answer and needed no trial" in result.notes[-1]


@pytest.mark.parametrize(
    ("correction", "kept", "answers", "note"),
    [
        ("Double it", ["Double it."], 3, "1 worked after one correction"),
        ("Add three", [], 3, "1 did not work and were dropped (row 1)"),
        ("Add two", [], 2, "1 did not work and were dropped (row 1)"),
    ],
)
async def test_a_lesson_that_fails_gets_one_correction(
    make_ace, doubler, correction, kept, answers, note
):
    doubler.says("reflector", lessons("Add two"), lessons(correction))
    ace = make_ace()
    result = await ace.train(ROW)
    _, again = doubler.of("reflector")
    assert (again.tag("lessons"), again.tag("second_attempt")) == ("Add two.", "23")
    assert [bullet.text for bullet in ace.playbook.bullets] == kept
    assert len(doubler.of("generator")) == answers
    assert note in result.notes[-1]


async def test_a_lesson_that_cannot_be_tried_is_kept_and_said_to_be(make_ace, doubler):
    doubler.says("reflector", lessons("Add two"))
    ace = make_ace()
    result = await ace.learn(await ace.run(ROW[0][0]), "42")
    assert (len(ace.playbook.bullets), len(doubler.of("generator"))) == (1, 1)
    assert "1 were kept with no verdict from a trial" in result.notes[-1]


@pytest.mark.parametrize("calls", [2, 3, 4])
async def test_a_training_that_pauses_in_a_trial_repeats_no_call(
    make_ace, doubler, tmp_path, calls
):
    doubler.says("reflector", lessons("Add two"), lessons("Double it"))
    store = Store(tmp_path / "runs.db")
    paused = await make_ace(store=store, budget=Budget(max_calls=calls)).train(ROW, run_id="r")
    result = await make_ace(store=store).train(ROW, run_id="r")
    assert (paused.stop_reason, paused.output.bullets) == ("budget", ())
    assert ([b.text for b in result.output.bullets], len(doubler.calls)) == (["Double it."], 5)


async def test_a_rule_for_another_choice_is_not_tied_to_the_question(make_ace, doubler):
    doubler.says("reflector", lessons("the answer is 42", "the answer is 23"))
    ace = make_ace(choices=["23", "42"])
    await ace.train(ROW)
    assert [bullet.questions for bullet in ace.playbook.bullets] == [(ROW[0][0],), ()]


def test_a_resumed_command_keeps_its_target(cli, doubler):
    doubler.says("reflector", lessons("Double it"))
    Path("t.csv").write_text("question,answer\nWhat is twice 21?,42\n")
    flags = ("--target-model", "pupil-1b", "--max-calls", 2, "--json")
    paused = cli("playbook", "train", "t.csv", *flags)
    resumed = cli("runs", "resume", paused.json["run_id"], "--max-calls", 9)
    assert (paused.code, resumed.code) == (3, 0)
    assert [call.body["model"] for call in doubler.of("generator")] == ["pupil-1b"] * 2
