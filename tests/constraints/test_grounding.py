import pytest
from pydantic import TypeAdapter

from context_agent.checks import Check
from context_agent.constraints import is_grounded

check = TypeAdapter(Check).validate_python

REQUEST = 'Announce --dry-run and max_retries in under 120 words. Say "try it" at least 2 times.'


@pytest.mark.parametrize(
    "form",
    [
        {"contains": ["--dry-run", "max_retries"]},
        {"ends_with": "try it"},
        {"max_words": 119},
        {"max_words": 120},
        {"occurrences": "try it", "min": 2},
    ],
)
def test_a_check_on_what_the_prompt_sets_off_is_grounded(form):
    assert is_grounded(check(form), REQUEST)


@pytest.mark.parametrize(
    "form",
    [
        {"contains": "Announce"},
        {"contains": ["--dry-run", "words"]},
        {"not_contains": "--dry"},
        {"max_words": 100},
        {"min_words": 120},
        {"max_sentences": 120},
        {"occurrences": "try it", "min": 120},
        {"regex": "try it"},
        {"valid": "json"},
        {"command": "try it"},
    ],
)
def test_any_other_check_is_not_grounded(form):
    assert not is_grounded(check(form), REQUEST)


def test_a_python_check_is_not_grounded():
    assert not is_grounded(check(lambda text: True), REQUEST)


def test_a_check_that_demands_a_forbidden_word_is_not_grounded():
    assert not is_grounded(check({"contains": "cheap"}), 'Never say "cheap".')


@pytest.mark.parametrize("size", ["about 200 words", "~200 words", "200 words or so", "200 words"])
@pytest.mark.parametrize("form", [{"max_words": 200}, {"min_words": 200, "max_words": 200}])
def test_an_approximate_length_grounds_no_limit(size, form):
    assert not is_grounded(check(form), f"Explain tides in {size}.")
