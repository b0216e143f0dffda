import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from context_agent.models.json_objects import objects_in
from context_agent.models.replies import Reply


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"\frac{1}{2}", r"\frac{1}{2}"),
        (r"\\frac{1}{2}", r"\frac{1}{2}"),
        (r"\(x\) holds.\nNext", "\\(x\\) holds.\nNext"),
        (r"2\times\beta", r"2\times\beta"),
        (r"\boxed{\text{a}} \right) \underline{b}", r"\boxed{\text{a}} \right) \underline{b}"),
        (r"x \neq 0", r"x \neq 0"),
        (r"\pi\to\infty", r"\pi\to\infty"),
        (r"C:\Users\tom\node.exe", r"C:\Users\tom\node.exe"),
        (r"A:\nfoo\tbar\r\neq = 1\n\tto", "A:\nfoo\tbar\r\neq = 1\n\tto"),
        (r"don\'t", "don't"),
        (r"\ud83d\ude00 \ud83d", "😀 \ufffd"),
        ("a,} b,]", "a,} b,]"),
    ],
)
def test_a_string_is_read_as_it_was_meant(written, meant):
    assert list(objects_in(f'{{"a": "{written}"}}')) == [{"a": meant}]


@given(st.dictionaries(st.text("ab{"), st.text(st.sampled_from('ab f\\"{},\n\té')) | st.integers()))
def test_valid_json_is_read_as_it_is(value):
    assert list(objects_in(f"Here: {json.dumps(value)} Done.")) == [value]


def test_a_trailing_comma_is_no_fault():
    assert list(objects_in('{"a": [1, 2,], "b": {"c": 3,\n},}')) == [{"a": [1, 2], "b": {"c": 3}}]


@pytest.mark.parametrize("text", ['{"a": "b', '{"a": 1, "a": 2}', '{"a":' * 2000, "{a}"])
def test_nothing_is_guessed(text):
    assert list(objects_in(text)) == []


def test_an_echo_of_the_prompt_after_the_answer_does_not_replace_it():
    class Said(BaseModel):
        answer: int = 0

    reply = Reply('{"answer": 2}, as in {"answer": 1} or {}', "m", asked='Like {"answer": 1}')
    assert reply.parse(Said).answer == 2
