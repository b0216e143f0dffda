import pytest

from context_agent.core.quotations import only_claims


@pytest.mark.parametrize(
    ("quotation", "is_a_claim"),
    [
        ("The skill shows a worked example with real values", True),
        ("This skill shows a worked example", True),
        ("It shows a worked example below.", True),
        ("For example, `ship v2` releases version 2.", False),
        ("This shows a worked example: fix(api): handle empty carts", False),
    ],
)
def test_a_passage_that_only_claims_to_meet_a_criterion_is_known(quotation, is_a_claim):
    criterion = "The skill shows a worked example with real values"
    assert only_claims(quotation, criterion) == is_a_claim


def test_a_passage_may_state_the_fact_that_a_criterion_states():
    assert not only_claims("The office is closed on Monday.", "The office is closed on Monday")
    assert not only_claims("The office is closed.", "It says the office is closed")
