import json
import re
from pathlib import Path

import pytest

from context_agent import reports
from context_agent.core.criteria import Verdict
from context_agent.core.optimization import AskedRow, Optimization, RowAnswer, TriedPrompt
from context_agent.core.state import ProgramResult
from context_agent.optimize.paired import compare

MARKUP = "<img src=x> | [a](b)"


def optimized(rows=8, candidates=3, test_score=8):
    """Candidate n gets the first n + 1 validation rows right. The seed gets one test row right."""
    asked = [
        AskedRow(id=f"{part} {n}", part=part, question=f"Why {MARKUP}?", expected=MARKUP)
        for part in ("validation", "test")
        for n in range(rows)
    ]
    ids = [row.id for row in asked]
    validation, test, best = ids[:rows], ids[rows:], candidates - 1

    def answers(ids, right):
        return {
            id: RowAnswer(text=MARKUP, status="PASS" if n < right else "FAIL", reason=MARKUP)
            for n, id in enumerate(ids)
        }

    tested = {0: answers(test, 1), best: answers(test, test_score)}
    prompts = [
        TriedPrompt(
            number=n,
            parent=n - 1 if n else None,
            text=f"Answer in {n} words.",
            change=MARKUP,
            fate="accepted" if n else "seed",
            answers=answers(validation, n + 1) | tested.get(n, {}),
            accepted_at=rows * (n + 1) if n else None,
            validation_score=n + 1,
        )
        for n in range(candidates)
    ]
    on_test = compare(prompts[0].answers, prompts[best].answers, test, "test")
    returned = prompts[best if test_score else 0]
    verdicts = [
        Verdict(criterion=id, status=returned.answers[id].status, basis="checked", reason=MARKUP)
        for id in validation
    ]
    return ProgramResult(
        run_id="r1",
        name="optimize",
        stop_reason="completed",
        draft=prompts[0].text,
        best_output=returned.text,
        best_score=returned.validation_score,
        max_score=rows,
        verdicts=verdicts,
        optimization=Optimization(
            rows=asked,
            candidates=prompts,
            best=best,
            returned=returned.number,
            rollouts=rows * candidates + 5,
            rollout_budget=4000,
            proposer_calls=2,
            validation=compare(prompts[0].answers, prompts[best].answers, validation, "validation"),
            test=on_test,
            gain_is_shown=on_test.gain_is_shown,
        ),
    )


def page(result):
    return reports.render(result, Path("report.html"))


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_it_has_the_gain_the_curve_and_the_diff_and_text_stays_text(name):
    report = reports.render(optimized(), Path(name))
    for part in ("A gain is shown", "3 of 8 validation rows", "+88", "(+30 to +100)", "3 of 8"):
        assert part in report
    assert "Changes from the draft" in report
    assert MARKUP not in report


def test_the_curve_steps_up_where_a_candidate_was_accepted():
    assert 'points="0,7 16,7 16,6 24,6 24,5 29,5 "' in page(optimized())


def test_each_answer_opens_from_its_own_cell_without_script():
    html = page(optimized())
    opened = re.findall(r'popovertarget="(.*?)"', html)
    assert opened == re.findall(r'<div popover id="(.*?)"', html)
    assert len(set(opened)) == 8 * 3 + 8 * 2
    assert "<script" not in html


def test_full_marks_on_too_few_rows_show_no_gain():
    assert "<h2>No gain is shown</h2>" in page(optimized(rows=4, test_score=4))


def test_a_candidate_that_lost_on_the_test_rows_is_not_shown_as_returned():
    html = page(optimized(test_score=0))
    assert "<b>Your prompt</b>: returned" in html
    assert "<b>Candidate 2</b>: the best in validation, but worse" in html


@pytest.mark.parametrize("limit", [(), ("--max-calls", "3")], ids=["finished", "paused"])
def test_a_stored_run_is_listed_shown_and_reported(cli, server, tmp_path, limit):
    server.roles["generator"] = lambda call: "yes" if "brief" in call.system else "no"
    server.says("proposer", json.dumps({"candidates": [{"prompt": "Answer. Be brief."}]}))
    (tmp_path / "prompt.txt").write_text("Answer.")
    for name, numbers in (("cases.csv", range(12)), ("test.csv", range(20, 27))):
        (tmp_path / name).write_text("question,answer\n" + "".join(f"q{n},yes\n" for n in numbers))
    cli("optimize", "prompt.txt", "--tasks", "cases.csv", "--test", "test.csv", *limit)
    run_id, _, _, score, *_ = cli("runs", "list").out.split()
    shown, report = cli("runs", "show", run_id).out, cli("runs", "report", run_id).out
    assert cli("runs", "report", run_id, "-o", "report.html").code == 0
    if limit:
        assert "**Not finished.**" in report
        assert "A gain is shown" not in report
    else:
        assert score == "6/6"
        assert "6/6 validation rows pass. Stopped: the search is over." in shown
        assert "On 7 test rows: 0 right before, 7 after" in shown
        assert "**A gain is shown.** 6 of 6 validation rows passed." in report
