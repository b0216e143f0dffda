import pytest
from pydantic import TypeAdapter

from context_agent.checks import Check

check = TypeAdapter(Check).validate_python


@pytest.mark.parametrize(
    ("form", "text", "passes"),
    [
        ({"not_contains": "“synergy”"}, "Pure synergy.", False),
        ({"not_contains": ["‘synergy’", "x"]}, "Pure synergy.", False),
        ({"not_contains": "„Kündigung“"}, "Ihre Kündigung", False),
        ({"occurrences": "“tea”", "max": 1}, "tea, tea", False),
        ({"starts_with": "“Dear”"}, "Dear Ada", True),
        ({"not_contains": "don't"}, "We don’t.", False),
        ({"ends_with": "‘we don’t’"}, "No, we don't", True),
        ({"not_contains": ["“", "”", "’"]}, 'A "plain" one\'s fine.', True),
        ({"not_contains": "’"}, "We don’t.", False),
        ({"contains": "“a” or “b”"}, "a” or “b", False),
        ({"regex": "“a”"}, "a", False),
    ],
)
async def test_curly_quotes_around_a_text_are_no_part_of_it(form, text, passes):
    assert (await check(form).run(text, "")).passed == passes
