import json
from pathlib import Path

import pytest
from scripted import judge

from context_agent import ContextAgent, ContextProgram, Criterion, Source
from context_agent.bootstrap.guards import FACTS_SUPPORTED, KEEPS_MEANING

METFORMIN, IRON = "Metformin 500 MG tablet", "Iron 65 MG tablet"
RECORD = Source(name="record", text=f"Medicines:\n- {METFORMIN}\n- {IRON}\nHbA1c: 6.12 %")
LETTER = "Dear Sam,\n\nTake metformin 500 mg. Your HbA1c is 6.1%."
FACTS = ContextProgram(name="p", sources=[RECORD], criteria=[FACTS_SUPPORTED])
EVERY = Criterion(name="all", pass_when="Lists them", against="sources", covers="every medicine")


def agreeable(line):
    """Finds the passage by its subject, and never looks at a figure."""
    quotes = [q for q in (METFORMIN, IRON, "HbA1c: 6.12 %") if q[:4].lower() in line.lower()]
    return {"status": "supported" if quotes else "exempt", "quotes": quotes}


def keeping(enter=agreeable):
    """A judge that passes every criterion, and makes these entries."""

    def answer(call):
        verdicts = json.loads(judge(call))
        for name, verdict in verdicts.items():
            entries = ((number, enter(line)) for number, line in call.ledger(name).items())
            verdict["claims"] = [{"line": number, **entry} for number, entry in entries if entry]
        return json.dumps(verdicts)

    return answer


@pytest.fixture
def check(agent, server):
    async def verdict(text, enter=agreeable, program=FACTS):
        server.roles["judge"] = keeping(enter)
        return (await agent.evaluate(program, text)).verdicts[0]

    return verdict


async def test_a_pass_shows_each_sentence_with_its_passage(check, server):
    verdict = await check(LETTER)
    assert (verdict.status, verdict.basis, len(server.calls)) == ("PASS", "quoted", 1)
    assert [(c.status, LETTER[c.start :][:5], len(c.passages)) for c in verdict.claims] == [
        ("exempt", "Dear ", 0),
        ("supported", "Take ", 1),
        ("supported", "Your ", 1),
    ]


@pytest.mark.parametrize("restated", [None, "The patient takes metformin", "Metformin 500 mg"])
async def test_a_wrong_dose_fails_though_the_judge_overlooks_it(check, restated):
    verdict = await check(
        LETTER.replace("500", "850"),
        lambda line: agreeable(line) | {"statement": restated if "850" in line else None},
    )
    [claim] = [claim for claim in verdict.claims if claim.fails]
    assert (verdict.status, claim.status, claim.decided_by) == ("FAIL", "contradicted", "code")
    assert claim.place == "Take metformin 850 mg."
    assert "the text has 850 mg, and the source 500 MG" in verdict.reason


async def test_a_figure_may_follow_by_a_step_that_is_shown(check):
    worked = {"working": "500 mg twice is 1000 mg"}
    verdict = await check("Metformin comes to 1000 mg.", lambda line: agreeable(line) | worked)
    assert (verdict.status, verdict.claims[0].note) == ("PASS", worked["working"])


@pytest.mark.parametrize("quotes", [[], ["Allergic to nuts"], ["You are allergic."]])
async def test_a_claim_with_no_passage_in_the_source_is_not_supported(check, quotes):
    verdict = await check("You are allergic.", lambda _: {"status": "supported", "quotes": quotes})
    assert (verdict.status, verdict.claims[0].status) == ("FAIL", "unsupported")


async def test_a_skipped_sentence_is_asked_for_alone_and_is_never_a_pass(check, server):
    verdict = await check(LETTER, lambda line: None if "HbA1c" in line else agreeable(line))
    assert server.calls[1].ledger("facts_supported") == {3: "Your HbA1c is 6.1%."}
    assert (verdict.status, verdict.claims[2].status) == ("ERROR", "undecided")


async def test_a_long_text_is_accounted_for_in_parts(check, server):
    verdict = await check("Be well. " * 110 + "Take iron 6 mg.")
    assert (len(verdict.claims), verdict.status) == (111, "FAIL")
    assert max(len(call.ledger("facts_supported")) for call in server.calls) == 50


async def test_the_writer_gets_the_failing_claims_and_the_rest_are_not_judged_again(agent, server):
    wrong = LETTER.replace("6.1%", "7.1%")
    server.roles["judge"] = keeping()
    server.says("generator", LETTER)
    result = await agent.run_program(FACTS.replace(candidates=1), wrong)
    assert 'In record: "HbA1c: 6.12 %"' in server.of("generator")[0].prompt
    assert list(server.calls[-1].ledger("facts_supported").values()) == ["Your HbA1c is 6.1%."]
    assert (result.passed, len(result.verdicts[0].claims)) == (True, 3)


def in_the_text(line):
    return {"status": "supported", "quotes": [f"{line.split()[0]} 500 mg"]}


async def test_every_item_is_listed_once_and_must_be_found_in_the_text(agent, server):
    items = [{"item": quote, "quote": quote} for quote in (METFORMIN, IRON)]
    server.says("items", json.dumps({"items": items}))
    server.says("generator", "Please take metformin 500 mg.")
    server.roles["judge"] = keeping(in_the_text)
    result = await agent.run_program(FACTS.replace(criteria=[EVERY], candidates=1), LETTER)
    assert [(c.status, c.place, c.passages[0].text) for c in result.verdicts[0].claims] == [
        ("supported", "metformin 500 mg", METFORMIN),
        ("missing", None, IRON),
    ]
    assert (result.passed, len(server.of("items"))) == (False, 1)


async def test_a_list_of_items_that_cannot_be_traced_gives_no_pass(check, server):
    server.says("items", json.dumps({"items": [{"item": "Aspirin", "quote": "Aspirin 75 mg"}]}))
    assert (await check(LETTER, program=FACTS.replace(criteria=[EVERY]))).status == "ERROR"


@pytest.mark.parametrize(
    ("text", "entry", "status"),
    [
        ("Rent is due. Pay in 30 days.", {"status": "supported", "quotes": ["in 30 days"]}, None),
        ("Rent is due. Pay in 60 days.", {"status": "supported", "quotes": ["60 days"]}, "contra"),
        ("Rent is due. Thanks.", {"status": "supported", "quotes": ["30 days"]}, "missing"),
    ],
)
async def test_what_a_draft_said_must_be_found_in_its_new_version(
    agent, server, text, entry, status
):
    server.says("generator", text)
    server.roles["judge"] = keeping(lambda _: entry)
    short = Criterion(name="short", check={"not_contains": "You have"})
    program = ContextProgram(name="p", criteria=[KEEPS_MEANING, short], candidates=1, max_cycles=1)
    result = await agent.run_program(program, "Rent is due. You have 30 days to pay.")
    [claim] = result.history[1].candidates[0].verdicts[0].claims
    assert claim.statement == "You have 30 days to pay."
    assert claim.status.startswith(status or "supported")
    assert result.unchanged == bool(status)


async def test_a_source_too_long_for_one_prompt_is_searched(server):
    visits = "".join(f"Visit {n} was uneventful.\n\n" for n in range(3000))
    long = Source(name="record", text=visits + RECORD.text + "\n\n" + visits)
    server.roles["judge"] = keeping()
    agent = ContextAgent("openai-chat:scripted", base_url=server.url, context_window=4000)
    result = await agent.evaluate(FACTS.replace(sources=[long]), LETTER)
    assert result.passed
    assert "too long for one prompt" in result.notes[0]
    assert METFORMIN in server.calls[0].prompt
    assert len(server.calls[0].prompt) < 16_000


@pytest.mark.parametrize(("dose", "status"), [("500", "PASS"), ("850", "FAIL")])
async def test_a_small_judges_pass_warns_and_code_still_compares_doses(server, dose, status):
    agent = ContextAgent("openai-chat:scripted", base_url=server.url, profile="small")
    result = await agent.evaluate(FACTS, LETTER.replace("500", dose))
    assert result.verdicts[0].status == status
    assert any("better than a guess" in note for note in result.notes) == (status == "PASS")


@pytest.mark.parametrize("asked", [["Check this letter"], ["--criterion", "Is kind"]])
def test_checking_a_letter_against_a_record_requires_its_facts(cli, server, asked):
    Path("record.txt").write_text(RECORD.text)
    Path("letter.txt").write_text(LETTER.replace("500", "850"))
    server.roles["judge"] = keeping()
    given = "--input", "letter.txt", "--source", "record.txt", "--fail-on", "required"
    ran = cli(*asked, "--eval-only", *given, "--json")
    [facts] = [v for v in ran.json["verdicts"] if v["criterion"] == "facts_supported"]
    assert (ran.code, facts["claims"][1]["status"]) == (1, "contradicted")


def test_a_criterion_that_asks_for_every_item_gets_a_list_of_them(cli, server):
    Path("record.txt").write_text(RECORD.text)
    server.says("items", json.dumps({"items": [{"item": "Iron", "quote": IRON}]}))
    server.roles["judge"] = keeping(
        lambda line: {"status": "missing" if line == "Iron" else "exempt"}
    )
    Path("letter.txt").write_text(LETTER)
    given = "--input", "letter.txt", "--source", "record.txt"
    ran = cli("--eval-only", "--criterion", "Lists every medicine", *given)
    assert ran.code == 1
    assert "Missing: Iron" in ran.out


async def test_a_python_check_can_see_the_sources(agent):
    def cites(text, *, sources):
        return METFORMIN in sources["record"], ", ".join(sources)

    program = FACTS.replace(criteria=[Criterion(name="cites", check={"python": cites})])
    [verdict] = (await agent.evaluate(program, LETTER)).verdicts
    assert (verdict.status, verdict.reason) == ("PASS", "record")


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_only_verbose_lists_the_claims_that_hold(cli, server, flags):
    Path("record.txt").write_text(RECORD.text)
    Path("letter.txt").write_text(LETTER.replace("500", "850"))
    server.roles["judge"] = keeping()
    given = "--input", "letter.txt", "--source", "record.txt"
    ran = cli("--eval-only", "--criterion", "Is kind", *given, *flags)
    assert ran.out.count("Take metformin 850 mg.") == 1
    assert ("Supported: " in ran.out) == bool(flags)


def test_a_batch_report_has_every_failing_claim_of_an_item(cli, server):
    Path("record.txt").write_text(RECORD.text)
    Path("letter.txt").write_text(LETTER.replace("500", "850").replace("6.1%", "7.1%"))
    server.roles["judge"] = keeping()
    given = "--source", "record.txt", "--report", "r.csv", "--report", "r.xml"
    cli("batch", "letter.txt", "--eval-only", "--criterion", "Is kind", *given)
    assert [Path(name).read_text().count("Contradicted: ") for name in ("r.csv", "r.xml")] == [2, 2]


async def test_a_pass_on_no_items_says_so_and_their_listing_is_in_the_estimate(agent, server):
    server.says("items", '{"items": []}')
    program = FACTS.replace(criteria=[EVERY]).for_evaluation()
    result = await agent.run_program(program, LETTER)
    assert (result.passed, result.notes) == (True, ("The judge found no item for all.",))
    assert (await agent.estimate(program, LETTER)).calls == len(server.calls) == 2


async def test_a_quotation_of_part_of_a_dose_does_not_bear_out_that_part(check):
    record = Source(name="record", text="Metformin 1500 mg daily")
    verdict = await check(
        "Take metformin 500 mg daily.",
        lambda _: {"status": "supported", "quotes": ["500 mg daily"]},
        FACTS.replace(sources=[record]),
    )
    assert (verdict.status, verdict.claims[0].passages[0].text) == ("FAIL", "1500 mg daily")
