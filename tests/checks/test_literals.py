import pytest
from pydantic import TypeAdapter

from context_agent.checks import Check, CheckError, Regex, literals

CHECK = TypeAdapter(Check)


@pytest.mark.parametrize(
    ("form", "good", "bad"),
    [
        ({"contains": "Cat"}, "Cats", "cats"),
        ({"contains": "STRASSE", "ignore_case": True}, "Straße", "Strase"),
        ({"contains": "café"}, "cafe\u0301", "cafe"),
        ({"contains": "cat", "whole_word": True}, "a _cat_.", "cats my_cat"),
        ({"contains": "C++", "whole_word": True}, "C++17", "ObjC++"),
        ({"contains": "猫", "whole_word": True}, "我的猫很好", "狗"),
        ({"not_contains": ["a", "b"]}, "c", "b"),
        ({"starts_with": "hi", "ignore_case": True}, "\n Hi there", "Oh hi"),
        ({"ends_with": "Bye. "}, "Bye.\n", "bye."),
        ({"regex": "^b$"}, "a\nb\nc", "abc"),
        ({"case": "lower"}, "é 1", "É"),
        ({"case": "upper"}, "OK!", "123"),
    ],
)
async def test_a_check_tells_a_good_text_from_a_bad_one(form, good, bad):
    check = CHECK.validate_python(form)
    assert (await check.run(good, "")).passed
    assert not (await check.run(bad, "")).passed


@pytest.mark.parametrize(
    ("form", "text", "reason", "distance"),
    [
        ({"max_words": 120}, "w " * 143, "143 words, 23 too many", 23),
        ({"min_lines": 3}, "a", "1 line, 2 too few", 2),
        ({"min_words": 2, "max_words": 2}, "a b", "2 words", 0),
        ({"occurrences": "a", "max": 1}, "a a a", '3 occurrences of "a", 2 too many', 2),
        ({"contains": ["a", "b", "c"]}, "a", 'does not contain "b" or "c"', 2),
        ({"not_contains": ["a", "b"]}, "aab", 'contains "a" 2 times, "b" once', 3),
    ],
)
async def test_a_finding_says_what_was_found_and_how_far_off(form, text, reason, distance):
    finding = await CHECK.validate_python(form).run(text, "")
    assert (finding.reason, finding.distance, finding.passed) == (reason, distance, not distance)


async def test_a_pattern_that_runs_too_long_is_undecided(monkeypatch):
    monkeypatch.setattr(literals, "REGEX_SECONDS", 0.05)
    with pytest.raises(CheckError, match="Simplify"):
        await Regex(regex="^(a|aa)+$").run("a" * 80 + "!", "")


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("## Summary\nBye.", True),
        ("**Summary**: *Bye.*", True),
        ("#Summary\nBye.*", False),
        ("## A Summary\nBye. **Now.**", False),
    ],
)
async def test_the_marks_of_a_heading_or_of_emphasis_are_not_its_start_or_end(text, passes):
    for check in map(CHECK.validate_python, ({"starts_with": "Summary"}, {"ends_with": "Bye."})):
        assert (await check.run(text, "")).passed is passes
