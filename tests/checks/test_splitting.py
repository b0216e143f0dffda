import pytest

from context_agent.checks import splitting


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A well-known fact isn't news.", 5),
        ("# Title\n\n- one\n* two\n1. three\n2) four\n- [x] five\n\n---", 6),
        ("wait—what - now", 3),
        ("It costs $3.50, or 1,000 yen.", 6),
        ("你好世界 hello", 5),
        ("안녕 하세요", 2),
        ("|a|b|\n|---|---|", 2),
        ("```python\nprint(1)\n```", 1),
        ("", 0),
    ],
)
def test_words_are_counted_as_a_person_would(text, expected):
    assert len(splitting.words(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two! Three?", 3),
        ("Dr. Lee paid $3.50, e.g. for tea. She left.", 2),
        ("J. K. Rowling lives in the U.K. She writes.", 2),
        ("The U.S. Army came at 5 p.m. on Jan. 3.", 1),
        ("1. Mix it.\n2. Bake it\n3. Eat it", 3),
        ('"Why?" she asked. "No." He left.', 3),
        ("Well... maybe not.", 1),
        ("all lower case. it still counts.", 2),
        ("# Title\nA sentence that\nwraps. See example.com now.", 2),
        ("Pears, figs, etc. are fruit. So am I. You are not.", 3),
        ("你好。再见！", 2),
        ("...", 0),
    ],
)
def test_sentences_are_counted_as_a_person_would(text, expected):
    assert len(splitting.sentences(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\nb\n\n\n \nc", 2),
        ("a\n***\nb\n\n---\n\nc\n* * *\nd", 4),
        ("# Title\n\na\n\n```\nx\n\ny\n```", 1),
    ],
)
def test_blank_lines_and_rules_separate_paragraphs(text, expected):
    assert len(splitting.paragraphs(text)) == expected


def test_bullets_are_list_items_and_not_emphasis_rules_or_code():
    assert len(splitting.bullets("- a\n  * b\n+ c\n•d\n1. e\n2) f")) == 6
    assert len(splitting.bullets("**bold**\n*it*\n---\n* * *\n-5 C\n3.5 kg\n```\n- x\n```")) == 0


def test_characters_are_the_ones_that_a_reader_sees():
    assert len(splitting.characters(" e\u0301 👍🏽\n")) == 3


def test_blank_lines_are_not_counted():
    assert len(splitting.lines("a\n\n b\n")) == 2


@pytest.mark.parametrize(
    ("text", "marks", "expected"),
    [
        ("Dear [name], of [home town]. [] [ ] [open\nshut]", ("[", "]"), 2),
        ("* a bullet\n* *one* and **two**\n***\n2 * 3 * 4", ("*", "*"), 2),
        ("*one* and **two**", ("**", "**"), 1),
        ("<<A Title>> <b>", ("<<", ">>"), 1),
    ],
)
def test_marked_passages_are_not_confused_with_bullets_or_rules(text, marks, expected):
    assert len(splitting.marked(text, *marks)) == expected


@pytest.mark.parametrize(
    "text", ["یہ ہے۔ وہ ہے۔", "Սա է։ Նա է։", "ይህ ነው። ያ ነው።", "यह है॥ वह है॥", "３．１だ．そうだ．"]
)
def test_the_full_stop_of_any_script_ends_a_sentence(text):
    assert len(splitting.sentences(text)) == 2
