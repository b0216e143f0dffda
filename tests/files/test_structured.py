import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import Field, ValidationError

from context_agent._support.errors import InputError
from context_agent._support.frozen import Frozen
from context_agent.checks import Check
from context_agent.files.structured import dump_yaml, explain, parse_yaml


class Rule(Frozen):
    pass_when: str
    required: bool = False
    check: Check | None = None


class Program(Frozen):
    criteria: tuple[Rule, ...] = Field(min_length=1)
    max_cycles: int = 1


@pytest.mark.parametrize("text", ["yes", "off", "true", "2024-01-01", "12:30", "010", "1.10"])
def test_each_field_decides_what_a_scalar_means(text):
    source = f"max_cycles: 3\ncriteria:\n- pass_when: {text}\n  required: yes"
    program = Program.model_validate(parse_yaml(source, "p.yaml"))
    assert program == Program(criteria=[Rule(pass_when=text, required=True)], max_cycles=3)


def test_a_schema_gets_numbers_and_booleans():
    parsed = parse_yaml("json_schema: {enum: [1, '1', 1.5, false, no]}", "p.yaml")
    assert json.dumps(parsed) == '{"json_schema": {"enum": [1, "1", 1.5, false, "no"]}}'


def test_json_may_be_indented_with_tabs():
    data = {"a": ["🎉\t/"]}
    assert parse_yaml(json.dumps(data, indent="\t"), "p.json") == data


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", "line 2: the key 'a' is repeated"),
        ("a:\n\tb: 1", "line 2: a tab"),
        ("a: b: c", "line 1: .*quote"),
        ('a: "\\d"', "single quotes"),
        ("a: [1\nb: 2", "from line 1"),
        ("a: 1\n---\nb: 2", "2 YAML documents"),
        ("```yaml\na: 1\n```", "code fence"),
        ('// note\n{"a": 1}', "comment"),
        ("a:\xa01\nb: 2", "no-break space on line 1"),
        ("# nothing", "no content"),
        ("[" * 200, "nested"),
    ],
)
def test_a_syntax_error_is_one_line(text, message):
    with pytest.raises(InputError, match=rf"\Ap\.yaml.*{message}.*\Z"):
        parse_yaml(text, "p.yaml")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text() | st.text(" \n\t\x85\u2028#:-01e.<~"))
def test_any_text_survives_being_written_and_read(text):
    data = {"text": text, "json_schema": {text: [text, 1, 0.5, True, None]}}
    assert parse_yaml(dump_yaml(data), "p.yaml") == data


def test_written_yaml_is_easy_to_edit():
    assert dump_yaml({"z": "é\nb", "a": 1}) == "z: |-\n  é\n  b\na: 1\n"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("pass_wen: a", "criteria[1].pass_wen: unknown field. Did you mean 'pass_when'?"),
        ("required: no", "criteria[1].pass_when: this field is needed."),
        (
            "pass_when: a, check: {max_word: 1}",
            "criteria[1].check: unknown check 'max_word'. Did you mean 'max_words'?",
        ),
        ("pass_when: a, check: {max_words: few}", "criteria[1].check.max_words: Input should be"),
    ],
)
def test_a_mistake_is_named_by_its_path(rule, message):
    with pytest.raises(ValidationError) as caught:
        Program.model_validate(parse_yaml(f"criteria: [{{pass_when: a}}, {{{rule}}}]", "p.yaml"))
    assert str(explain(caught.value, Program, "p.yaml")).startswith(f"p.yaml: {message}")


def test_a_word_boundary_in_double_quotes_is_not_read_as_a_backspace():
    assert parse_yaml(r"""['\bfoo', "\\bfoo"]""", "p.yaml") == [r"\bfoo"] * 2
    with pytest.raises(InputError, match=r"p.yaml, line 2: .* single quotes"):
        parse_yaml('name: p\npattern: "\\bfoo"', "p.yaml")
