import pytest

from context_agent.checks.fault_counts import faults_in


@pytest.mark.parametrize(
    ("output", "faults"),
    [
        ("", 1),
        ("too long\nno title", 2),
        ("6 faults", 6),
        ("F401 unused\n --> candidate.py:1:8\n  |\nFound 3 errors.\n[*] 2 fixable", 3),
        ("candidate.py:1: error: a\n  x = 1\n  ^\ncandidate.py:7: error: 40 errors", 2),
        ("candidate.js\n  1:1  error  a\n✖ 5 problems (3 errors, 2 warnings)", 5),
        ("..F\nE  assert 1 == 2\n2 failed, 9 passed, 1 error in 0.1s", 3),
    ],
)
def test_faults_are_counted_as_the_tool_counts_them(output, faults):
    assert faults_in(output) == faults


def test_a_text_that_does_not_parse_is_further_off_than_any_that_does():
    assert faults_in("invalid-syntax: Expected `)`\nFound 1 error.") > faults_in("4000 errors")
