from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest

from context_agent.core.state import ProgramResult
from context_agent.reports import render


def suite(result, **changes):
    return fromstring(render(result.model_copy(update=changes), Path("r.xml")).encode())[0]


def having(suite, tag):
    return [case.get("name") for case in suite.findall(f"testcase[{tag}]")]


def test_each_criterion_is_a_case_and_a_fail_is_a_failure(result):
    found = suite(result)
    assert [found.get(total) for total in ("tests", "failures", "errors")] == ["6", "2", "0"]
    assert having(found, "failure") == ["no_jargon", "short"]
    assert "Quotation: loop diuretic" in found.findtext("testcase/failure")


def test_an_error_and_a_missing_verdict_are_errors(result):
    undecided = result.verdicts[4].model_copy(update={"status": "ERROR"})
    found = suite(result, verdicts=(*result.verdicts[:4], undecided))
    assert having(found, "error") == ["no_jargon", "short"]
    assert found.get("failures") == "0"


@pytest.mark.parametrize("why", ["budget", "fault", "diverged", "interrupted", "unfinished"])
def test_a_paused_run_is_an_error_even_if_every_verdict_passes(result, why):
    found = suite(result, criteria=(), verdicts=result.verdicts[:4], stop_reason=why)
    assert having(found, "error") == ["(the run)"]


def test_a_run_that_scored_nothing_is_skipped_rather_than_passed():
    found = suite(ProgramResult(run_id="r", name="n", stop_reason="max_cycles"))
    assert found.get("tests") == found.get("skipped") == "1"


def test_each_validation_row_is_a_case(training):
    found = suite(training)
    assert (found.get("tests"), found.get("failures")) == ("300", "50")


def test_markup_stays_text(saying):
    text = '"/><testcase name="x">]]>&amp;\n<!--'
    found = suite(saying(text + "\x00\udfff"))
    assert found.find("testcase/failure").get("message") == text + "␀\ufffd"
    assert len(found.findall(".//testcase")) == 2
