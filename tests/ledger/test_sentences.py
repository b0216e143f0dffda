import re

from hypothesis import given, settings
from hypothesis import strategies as st

from context_agent.ledger.sentences import sentences

LETTER = """\
# Your results
Dear Dr. Dare,
Your HbA1c is 6.1%. It was
the same last year.

Stop taking:
- Amoxicillin
| Drug | Dose. Daily |
感谢您。再见。"""


def test_a_text_is_cut_where_a_reader_would_cut_it():
    assert [sentence.text for sentence in sentences(LETTER)] == [
        "# Your results",
        "Dear Dr. Dare,",
        "Your HbA1c is 6.1%.",
        "It was\nthe same last year.",
        "Stop taking:",
        "Amoxicillin",
        "| Drug | Dose. Daily |",
        "感谢您。",
        "再见。",
    ]


def test_an_item_means_something_else_under_another_lead_in():
    stop, keep = (sentences(f"{lead} taking:\n- Aspirin\n- Iron")[-1] for lead in ("Stop", "Keep"))
    assert stop.meaning != keep.meaning


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aB .!\n#-|`:。\t\r*", max_size=60), st.booleans())
def test_no_letter_is_left_out(text, is_code):
    found = sentences(text, is_code)
    assert all(text[s.start : s.end] == s.text for s in found)
    assert re.findall("[aB]", "".join(s.text for s in found)) == re.findall("[aB]", text)


def test_a_figure_that_was_wrapped_to_the_start_of_a_line_is_no_mark_of_a_list():
    line = "After the visit to the clinic and all of the tests, your fee comes to"
    assert sentences(f"{line}\n850. Pay it soon.")[0].text == f"{line}\n850."
    assert [s.text for s in sentences(f"1. {line}\n2. Pay it")] == [line, "Pay it"]


def test_a_row_means_something_else_under_another_header():
    table = "| Drug | {} |\n|---|---|\n| Iron | 1 |\n| Aspirin | 2 |"
    morning, evening = (sentences(table.format(when))[-1] for when in ("Morning", "Evening"))
    assert morning.meaning != evening.meaning
