import pytest
from pydantic import TypeAdapter

from context_agent.checks import Check
from context_agent.constraints import why_ungrounded


def objection(form, words):
    return why_ungrounded(TypeAdapter(Check).validate_python(form), words, f"Write it. {words}.")


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"contains": ["--dry-run", "max_retries"]}, "Announce --dry-run and max_retries"),
        ({"max_words": 119}, "In under 120 words"),
        ({"min_words": 81, "max_words": 93}, "Between 81 and 93 words"),
        ({"occurrences": "try it", "min": 2}, 'Say "Try it" at least 2 times'),
        ({"max_words": 120}, "Höchstens 120 Wörter"),
        ({"max_words": 20}, "Höchstens zwanzig Wörter"),
        ({"min_characters": 1501}, "Plus de 1 500 signes"),
        ({"max_characters": 200}, "２００字以内で"),
        ({"not_contains": ","}, "Ohne Kommas"),
    ],
)
def test_a_check_on_what_the_words_say_is_grounded(form, words):
    assert objection(form, words) == ""


@pytest.mark.parametrize(
    ("form", "words", "named"),
    [
        ({"contains": ["tides", "moon"]}, "Mention tides", "moon"),
        ({"max_words": 100}, "Höchstens 120 Wörter", "100"),
        ({"max_words": 121}, "Höchstens 120 Wörter", "121"),
        ({"min_words": 120}, "In under 120 words", "min_words"),
        ({"max_sentences": 120}, "In under 120 words", "max_sentences"),
        ({"occurrences": "try it", "min": 120}, 'Say "try it" at least 2 times', "120"),
        ({"contains": "cheap"}, 'Never say "cheap"', "opposite"),
    ],
)
def test_what_a_check_adds_is_named(form, words, named):
    assert named in objection(form, words)


@pytest.mark.parametrize("size", ["about 200 words", "~200 words", "200 words or so", "200 words"])
@pytest.mark.parametrize("form", [{"max_words": 200}, {"min_words": 200, "max_words": 200}])
def test_an_approximate_length_grounds_no_limit(size, form):
    assert objection(form, f"Explain tides in {size}")
