from context_agent.core.state import CycleResult
from context_agent.reports.grid import criteria_by_cycle


def test_each_criterion_has_the_best_texts_status_in_each_cycle(result):
    grid = criteria_by_cycle(result.criteria, result.history)
    assert list(grid) == [criterion.name for criterion in result.criteria]
    assert grid["short"] == [(0, "PASS", False), (1, "FAIL", True), (2, "FAIL", False)]
    assert [cell.status for cell in grid["keeps_the_dose"]] == ["PASS"] * 3


def test_a_cycle_without_a_best_text_has_no_status(result):
    grid = criteria_by_cycle(result.criteria, [CycleResult(cycle=1, candidates=())])
    assert grid["short"] == [(1, None, False)]
