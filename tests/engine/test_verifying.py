"""The verifier in a run, with a stand-in for its model."""

import json
from pathlib import Path

import pytest
from scripted import judge

from context_agent import ContextProgram, Criterion, InputError, Source, Store
from context_agent._support.errors import ModelFault
from context_agent.bootstrap.guards import FACTS_SUPPORTED, KEEPS_MEANING
from context_agent.core.claims import Odds
from context_agent.models import entailment

METFORMIN, ALLERGY = "Metformin 500 MG tablet", "The patient is allergic to penicillin."
RECORD = Source(name="record", text=f"Medicines:\n- {METFORMIN}\n\n{ALLERGY}")
LETTER = "Dear Sam,\n\nYou take metformin 500 mg. You are allergic to penicillin.\n\nKind regards"
DOUBTFUL = "You are perhaps allergic to penicillin."
FACTS = ContextProgram(name="p", sources=[RECORD], criteria=[FACTS_SUPPORTED])
GERMAN = "Sie nehmen jeden Tag eine Tablette, und Sie haben eine Allergie gegen Penicillin."


@pytest.fixture
def asked(monkeypatch):
    """The statements that the model got. It goes by the words "not" and "perhaps"."""
    statements = []

    async def odds(premise, statement):
        statements.append(statement)
        return Odds(0, 1) if " not " in statement else Odds("perhaps" not in statement, 0)

    async def load(tell):
        pass

    monkeypatch.setattr(entailment, "installed", lambda: True)
    monkeypatch.setattr(entailment, "load", load)
    monkeypatch.setattr(entailment, "odds", odds)
    return statements


def finding(status):
    """A large judge that gives every line this status."""

    def answer(call):
        verdicts = json.loads(judge(call))
        for name, verdict in verdicts.items():
            entry = {"status": status, "quotes": [ALLERGY]}
            verdict["claims"] = [{"line": number, **entry} for number in call.ledger(name)]
        return json.dumps(verdicts)

    return answer


async def test_it_decides_for_a_small_judge_and_shows_its_passages(make_agent, server, asked):
    result = await make_agent(profile="small").evaluate(FACTS, LETTER)
    [verdict] = result.verdicts
    assert (verdict.status, verdict.basis, server.calls) == ("PASS", "quoted", [])
    assert [(c.status, c.decided_by, [p.text for p in c.passages]) for c in verdict.claims] == [
        ("exempt", "code", []),
        ("supported", "verifier", [METFORMIN]),
        ("supported", "verifier", [ALLERGY]),
        ("exempt", "code", []),
    ]
    assert all(LETTER.startswith(claim.place, claim.start) for claim in verdict.claims)
    assert ["checked by the verifier" in note for note in result.notes] == [True]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (LETTER.replace("are allergic", "are not allergic"), "FAIL"),
        (LETTER.replace("500", "850"), "FAIL"),
        (DOUBTFUL, "ERROR"),
        (f"{DOUBTFUL} You take metformin 850 mg.", "FAIL"),
    ],
)
async def test_a_wrong_claim_fails_and_a_doubtful_one_is_no_pass(make_agent, asked, text, status):
    result = await make_agent(profile="small").evaluate(FACTS, text)
    assert result.verdicts[0].status == status


@pytest.mark.parametrize(
    ("draft", "written", "is_taken"),
    [
        (f"{DOUBTFUL} Take metformin 850 mg.", f"{DOUBTFUL} Take metformin 500 mg.", True),
        (f"{DOUBTFUL} {ALLERGY} {ALLERGY} {ALLERGY}", DOUBTFUL, True),
        (f"{DOUBTFUL} {ALLERGY} {ALLERGY} {ALLERGY}", f"{DOUBTFUL} You own a parrot.", False),
        (f"{ALLERGY} {ALLERGY} {ALLERGY} {ALLERGY}", DOUBTFUL, False),
    ],
)
async def test_its_doubt_holds_back_only_a_text_with_more_open_claims(
    make_agent, server, asked, draft, written, is_taken
):
    server.roles["generator"] = lambda call: written
    short = Criterion(name="short", check={"max_words": 12})
    program = FACTS.with_criteria([short]).replace(max_cycles=1)
    result = await make_agent(profile="small").run_program(program, draft)
    assert (result.best_output == written, result.passed) == (is_taken, False)


async def test_the_judge_keeps_every_other_criterion(make_agent, server, asked):
    tone = Criterion(name="tone", pass_when="It has the record's tone", against="sources")
    result = await make_agent(profile="small").evaluate(FACTS.with_criteria([tone]), LETTER)
    assert [verdict.criterion for verdict in result.verdicts] == ["facts_supported", "tone"]
    assert "tone:" in server.calls[0].prompt
    assert not any("facts_supported" in call.prompt for call in server.calls)


@pytest.mark.parametrize("options", [{"profile": "small", "verifier": False}, {}])
async def test_it_is_not_used_when_turned_off_or_unasked_beside_a_large_judge(
    make_agent, server, asked, options
):
    await make_agent(**options).evaluate(FACTS, LETTER)
    assert (asked, bool(server.calls)) == ([], True)


@pytest.mark.parametrize("profile", ["small", "large"])
@pytest.mark.parametrize(
    ("text", "source", "part"), [(GERMAN, RECORD.text, "the text"), (LETTER, GERMAN, "record")]
)
async def test_another_language_goes_to_the_judge_and_the_user_is_told(
    make_agent, server, asked, profile, text, source, part
):
    program = FACTS.replace(sources=[Source(name="record", text=source)])
    result = await make_agent(profile=profile, verifier=True).evaluate(program, text)
    assert (asked, bool(server.calls)) == ([], True)
    assert f"only English, and {part} is not" in result.notes[0]


@pytest.mark.parametrize(("kept", "status"), [([KEEPS_MEANING], "exempt"), ([], "undecided")])
async def test_only_a_draft_may_keep_facts_that_no_source_is_about(make_agent, asked, kept, status):
    result = await make_agent(profile="small").evaluate(FACTS.with_criteria(kept), "We sell hats.")
    assert result.verdicts[0].claims[0].status == status


@pytest.mark.parametrize(
    ("text", "said", "view", "verdict"),
    [
        ("You are not allergic to penicillin.", "supported", "contradicted", "PASS"),
        ("You are allergic to penicillin.", "contradicted", "supported", "FAIL"),
    ],
)
async def test_a_second_opinion_that_disagrees_is_shown_and_changes_no_verdict(
    make_agent, server, asked, text, said, view, verdict
):
    server.roles["judge"] = finding(said)
    result = await make_agent(verifier=True).evaluate(FACTS, text)
    [claim] = result.verdicts[0].claims
    assert (result.verdicts[0].status, claim.status, claim.second_opinion) == (verdict, said, view)
    assert claim.note == f'The verifier disagrees, and finds it {view} by "{ALLERGY}"'
    assert result.notes[0].endswith(f'disagrees with 1: "{text}"')


def test_the_flag_asks_for_a_second_opinion(cli, server, asked):
    Path("record.txt").write_text(RECORD.text)
    Path("letter.txt").write_text(f"{ALLERGY} {DOUBTFUL}")
    server.roles["judge"] = finding("supported")
    given = "--input", "letter.txt", "--source", "record.txt", "--verifier", "--json"
    ran = cli("--criterion", "Is kind", "--eval-only", *given)
    assert "agrees with 1, cannot tell for 1, and disagrees with 0." in ran.json["notes"][0]


async def test_a_resumed_run_replays_it_even_without_the_extra(
    make_agent, server, asked, tmp_path, monkeypatch
):
    agent = make_agent(profile="small", store=Store(tmp_path / "runs.db"))
    first = await agent.evaluate(FACTS, LETTER, run_id="r")
    asked.clear()
    monkeypatch.setattr(entailment, "installed", lambda: False)
    again = await agent.evaluate(FACTS, LETTER, run_id="r")
    assert (again.verdicts, asked, server.calls) == (first.verdicts, [], [])


async def test_a_resume_with_a_large_judge_decides_what_it_could_not(
    make_agent, server, asked, tmp_path
):
    store = Store(tmp_path / "runs.db")
    server.roles["judge"] = finding("supported")
    first = await make_agent(profile="small", store=store).evaluate(FACTS, DOUBTFUL, run_id="r")
    again = await make_agent(store=store).evaluate(FACTS, DOUBTFUL, run_id="r")
    assert [result.verdicts[0].status for result in (first, again)] == ["ERROR", "PASS"]


async def test_a_failed_download_pauses_the_run_which_can_go_on_without_it(
    make_agent, asked, tmp_path, monkeypatch
):
    async def load(tell):
        raise ModelFault("No network.")

    monkeypatch.setattr(entailment, "load", load)
    options = {"profile": "small", "store": Store(tmp_path / "runs.db")}
    first = await make_agent(**options).evaluate(FACTS, LETTER, run_id="r")
    again = await make_agent(**options, verifier=False).evaluate(FACTS, LETTER, run_id="r")
    assert (first.stop_reason, first.error, again.passed) == ("fault", "No network.", True)


async def test_asking_for_it_without_the_extra_is_refused_before_any_call(make_agent, server):
    with pytest.raises(InputError, match="'verifier' extra"):
        await make_agent(verifier=True).evaluate(FACTS, LETTER)
    assert server.calls == []


def test_doctor_says_what_part_it_would_play(cli, asked, monkeypatch):
    assert "decides the facts" in cli("doctor", "--profile", "small").out
    assert "second opinion" in cli("doctor", "--verifier").out
    monkeypatch.setattr(entailment, "installed", lambda: False)
    assert "With no verifier" in cli("doctor", "--profile", "small").out
    assert cli("doctor", "--verifier").code == 1


@pytest.mark.verifier
async def test_the_real_model_tells_a_true_sentence_from_a_false_one(
    make_agent, server, monkeypatch
):
    monkeypatch.setattr(entailment, "installed", lambda: True)
    too_long = "Penicillin " + "and more " * 300 + "again."
    text = f"You take metformin 500 mg. You are not allergic to penicillin. {too_long}"
    claims = (await make_agent(profile="small").evaluate(FACTS, text)).verdicts[0].claims
    assert [claim.status for claim in claims] == ["supported", "contradicted", "undecided"]
    assert ("too long" in claims[2].note, server.calls) == (True, [])
