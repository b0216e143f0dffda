"""A ledger of facts, in each form in which it is shown."""

import re
from pathlib import Path

import pytest

from context_agent import ContextProgram, Criterion, Source
from context_agent.app.verdict_text import verdicts_text
from context_agent.bootstrap.guards import FACTS_SUPPORTED
from context_agent.core.claim_listing import whole_reason
from context_agent.core.claims import Claim, Passage
from context_agent.core.criteria import Verdict
from context_agent.core.material import ToolCall
from context_agent.core.state import ProgramResult
from context_agent.ledger.lines import with_claims
from context_agent.reports import render
from context_agent.reports.side_by_side import side_by_side

RECORD = Source(name="record", text="Zinc 5 mg, daily\nIron 65 mg, daily\nAspirin 75 mg")
TEXT = "Hello. Take zinc 50 mg. Take iron daily. Rest well."


def claim(place, status, quote=None, source="record", **more):
    passages = [Passage(source=source, text=quote)] if quote else []
    where = {"statement": place, "place": place, "start": place and TEXT.index(place)}
    return Claim(status=status, passages=passages, **where | more)


WRONG = claim("Take zinc 50 mg.", "contradicted", "Zinc 5 mg", note="Ten times the dose")
MISSING = claim(None, "missing", "Aspirin 75 mg", of="source", statement="The aspirin")
SOUND = claim("Take iron daily.", "supported", "daily")
CLAIMS = claim("Hello.", "exempt"), WRONG, SOUND, claim("Rest well.", "undecided"), MISSING


def checked(*claims, status="PASS", **fields):
    said = Verdict(criterion="facts", status=status, basis="asserted", reason="Its own words")
    return ProgramResult(
        run_id="r",
        name="n",
        stop_reason="evaluated",
        best_output=TEXT,
        criteria=[Criterion(name="facts", pass_when="is true")],
        verdicts=[with_claims(said, claims)],
        **{"sources": [RECORD]} | fields,
    )


def marked(result):
    """For each document, its text with the passages in brackets."""
    return {
        name: "".join(f"[{s.text}]" if s.within else s.text for s in stretches)
        for name, stretches in side_by_side(result).documents
    }


def test_the_terminal_lists_what_fails_or_is_undecided_and_counts_the_rest():
    assert verdicts_text(checked(*CLAIMS).verdicts).splitlines() == [
        "FAIL  facts (asserted): Of 5 claims, 1 missing, 1 contradicted, 1 undecided.",
        "      - Missing: The aspirin",
        '        In record: "Aspirin 75 mg"',
        '      - Contradicted: "Take zinc 50 mg."',
        "        Ten times the dose",
        '        In record: "Zinc 5 mg"',
        '      - Undecided: "Rest well."',
        "      Other claims: 1 exempt, 1 supported.",
    ]


def test_a_reason_that_says_more_than_the_claims_is_kept():
    assert "Its own words" in verdicts_text(checked(SOUND, status="FAIL").verdicts)


@pytest.mark.parametrize("name", ["r.md", "r.xml"])
def test_a_report_lists_each_failing_claim_once_and_counts_the_rest(name):
    report = re.sub(r'message=".*?"', "", render(checked(*CLAIMS), Path(name)))
    assert [report.count(words) for words in ("Ten times the dose", "The aspirin")] == [1, 1]
    assert "Undecided:" in report
    assert "Other claims: 1 exempt, 1 supported." in report


def test_a_cell_has_every_failing_claim_and_the_warning():
    verdict = checked(*CLAIMS).verdicts[0].model_copy(update={"warning": "A guess"})
    assert whole_reason(verdict).splitlines()[1:] == [str(MISSING), str(WRONG), "A guess"]


def test_a_passage_that_stands_twice_is_marked_in_the_line_that_the_claim_is_about():
    assert marked(checked(SOUND)) == {
        "record": RECORD.text.replace("65 mg, daily", "65 mg, [daily]")
    }


def test_a_sentence_fails_if_any_claim_on_it_does():
    item = claim("iron", "contradicted", "Iron 65 mg", of="source")
    [line] = side_by_side(checked(SOUND, item)).lines
    assert (TEXT[slice(*line.span)], line.shown) == (SOUND.place, [("facts", item)])


def test_a_passage_is_found_in_the_draft_or_the_right_one_of_two_equal_calls():
    calls = [
        ToolCall(connection="c", tool="stock", arguments="{}", outcome="returned", result=result)
        for result in ("No zinc", "Some iron")
    ]
    claims = [
        claim("Hello.", "supported", "Hi", "the original"),
        claim("Take iron daily.", "supported", "iron", "stock({})"),
        claim("Rest well.", "supported", "rest", "lost"),
    ]
    assert marked(checked(*claims, sources=[], draft="Hi there", tool_calls=calls)) == {
        "the original": "[Hi] there",
        "stock({})": "Some [iron]",
        "lost (an excerpt)": "[rest]",
    }


async def test_a_run_keeps_the_material_and_the_request_that_claims_may_cite(agent, server):
    server.says("generator", "Plums are ripe. Come on Friday.")
    server.says(
        "judge",
        """{"facts_supported": {"reason": "ok", "verdict": "PASS", "claims": [
        {"line": 1, "status": "supported", "quotes": ["ripe plums"]},
        {"line": 2, "status": "supported", "quotes": ["Friday"]}]}}""",
    )
    program = ContextProgram(
        name="p", request="Ask for Friday", input_role="material", criteria=[FACTS_SUPPORTED]
    )
    result = await agent.run_program(program.replace(candidates=1), "We have ripe plums.")
    assert marked(result) == {
        "the input": "We have [ripe plums].",
        "the request": "Ask for [Friday]",
    }


def test_the_policy_allows_one_script_and_no_markup_from_it():
    page = render(checked(*CLAIMS), Path("r.html"))
    assert re.search(r"script-src 'sha256-[^' ]+'; require-trusted-types-for 'script'", page)
    assert page.count("<script") == 1
    assert not re.search(r"unsafe-|<link|src=|style=|url\(|@import| on\w+=", page)
