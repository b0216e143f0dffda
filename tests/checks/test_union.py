import subprocess
import sys
from datetime import date

import pytest
from pydantic import TypeAdapter, ValidationError

from context_agent.checks import Check, Words
from context_agent.files.structured import dump_yaml, parse_yaml

CHECK = TypeAdapter(Check)
UNITS = ("words", "characters", "sentences", "lines", "paragraphs", "bullets")
FORMS = [
    {"contains": "1.10"},
    {"contains": ["no", "b"], "ignore_case": True, "whole_word": True},
    {"not_contains": "null"},
    {"starts_with": "a"},
    {"ends_with": "a", "ignore_case": True},
    {"regex": r"^\d+$"},
    *({f"min_{unit}": 1, f"max_{unit}": 2} for unit in UNITS),
    {"max_bullets": 0},
    {"occurrences": "a", "min": 2},
    {"marked_like": "[name]", "min": 2},
    {"case": "lower"},
    {"valid": "toml"},
    {"skill": "new_links"},
    {"keeps": "numbers", "exempt": ["30", "1.10"]},
    {"json_schema": {"enum": ["1e3", 1e-7, 3, True, "true", None]}},
    {"command": "lint '|' {}", "timeout": 5, "extension": ".md"},
    {"python": "not_imported:function"},
    {"code": "def check(text):\n    return True\n", "written_by": "a-model"},
]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_a_check_keeps_its_short_form_through_a_file(form):
    check = CHECK.validate_python(form)
    assert CHECK.dump_python(check, mode="json", exclude_defaults=True) == form
    assert CHECK.validate_python(parse_yaml(dump_yaml(form), "file")) == check
    assert CHECK.validate_json(CHECK.dump_json(check)) == check
    assert check.runs_code == ("command" in form or "python" in form)
    assert check.describe()


def test_an_instance_is_taken_as_it_is():
    check = Words(max_words=3)
    assert CHECK.validate_python(check) is check


@pytest.mark.parametrize(("value", "text"), [(404, "404"), (date(2024, 1, 1), "2024-01-01")])
def test_a_number_or_a_date_is_read_as_text(value, text):
    assert CHECK.validate_python({"contains": value}).contains == text


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"max_word": 3}, "Did you mean 'max_words'"),
        ({"ignore_case": True, "contain": "a"}, "Did you mean 'contains'"),
        ({"contains": "a", "ignorecase": True}, "Did you mean 'ignore_case'"),
        ({"contains": "a", "max_words": 3}, "two checks"),
        ({"contains": ""}, "empty"),
        ({"contains": []}, "empty"),
        ({"contains": ["a", ""]}, "empty"),
        ({"contains": True}, "quotes"),
        ({"starts_with": " "}, "empty"),
        ({"regex": "("}, "regular expression"),
        ({"json_schema": {"type": "objet"}}, "not a valid JSON Schema"),
        ({"json_schema": {"items": {"$ref": "#/$defs/gone"}}}, "not in the schema"),
        ({"json_schema": {"$ref": "other.json"}}, "nothing is fetched"),
        ({"min_words": 5, "max_words": 4}, "is above"),
        ({"max_lines": -1}, "greater than or equal to 0"),
        ({"occurrences": "a"}, "give min, max or both"),
        ({"command": "lint 'x"}, "cannot be read"),
        ({"command": " "}, "empty"),
        ({"command": "cat {} | wc"}, "without a shell"),
        ({"python": "function"}, "module:function"),
        ("max_words", "a name with a value"),
    ],
)
def test_a_mistake_is_one_error_that_says_what_is_wrong(form, message):
    with pytest.raises(ValidationError) as caught:
        CHECK.validate_python(form)
    [error] = caught.value.errors()
    assert message in error["msg"]


def test_importing_the_checks_leaves_slow_libraries_unloaded():
    script = (
        "import sys, context_agent.checks; print({'jsonschema', 'pydantic_ai'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
