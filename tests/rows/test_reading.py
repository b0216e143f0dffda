import json

import pytest

from context_agent._support.errors import InputError
from context_agent.checks import Answer
from context_agent.rows.reading import Row, read_rows


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "rows.csv").write_text(content, encoding="utf-8")
        return read_rows(str(tmp_path / "rows.csv"), **options)

    return read


def test_a_table_gives_rows_with_their_criteria(read):
    number, judged = read("Question,Answer,Evaluator,Tolerance\na,5, Numeric ,0.5\nb,Rome,judge,")
    assert number.criterion().check == Answer(answer="5", evaluator="numeric", tolerance=0.5)
    criterion = judged.criterion()
    assert (criterion.name, criterion.must, criterion.required) == ("answer", "be", True)
    assert criterion.check is None
    assert "Rome" in criterion.pass_when


def test_columns_may_have_other_names(read):
    rows = [Row(question="a", answer="b")]
    assert read('{"context": "a", "target": "b"}') == rows
    assert read("text,label\na,b", question_column="Text", answer_column="label") == rows
    assert read("context,feedback\na,b", answer_column="feedback") == rows


def test_unlabelled_rows_need_no_answer(read):
    [row] = read("question,feedback\na,Too long", labelled=False)
    assert (row, row.criterion()) == (Row(question="a", feedback="Too long"), None)
    assert [r.answer for r in read("question,answer\na,\nb,c", labelled=False)] == [None, "c"]
    assert read_rows(["a", ("a",), ("a", None)], labelled=False) == [Row(question="a")] * 3


def test_python_rows_may_be_pairs_or_mappings_with_numbers():
    given = [("a", 0), ["a", "0"], {"Context": "a", "target": 0}, Row(question="a", answer=0)]
    assert read_rows(iter(given)) == [Row(question="a", answer="0")] * 4


@pytest.mark.parametrize(
    "right",
    [
        {"12,5": "12.5", "1,234": "1.234", "1.234": "1234", "1.200,50 €": "1200.5"},
        {"12.5": "12.5", "1,234": "1234", "1.234": "1.2340"},
        {"0,125": "0.125", "1,2,3": "1,2,3", "Rome, Italy": "rome, italy"},
        {"192.168.100.200": "192.168.100.200", "1.5": "1.50", "2,500": "2500"},
    ],
)
async def test_a_semicolon_table_keeps_its_labels_and_shows_its_own_decimal_mark(read, right):
    rows = read("question;answer\n" + "".join(f"q;{label}\n" for label in right))
    assert [row.answer for row in rows] == list(right)
    assert read_rows(rows) == read_rows(row.model_dump() for row in rows) == rows
    for row in rows:
        assert (await row.criterion().check.run(right[row.answer], "")).passed


async def test_a_decimal_comma_is_not_taken_for_thousands(read):
    _, row = read("question;answer\nq;12,5\nq;1,234")
    assert not (await row.criterion().check.run("1234", "")).passed


def test_every_row_of_an_array_on_one_line_is_read(read):
    rows = [{"question": f"q{n}", "answer": n} for n in range(5)]
    assert [row.answer for row in read(json.dumps(rows))] == list("01234")
    with pytest.raises(InputError, match="row 6: the answer is empty"):
        read(json.dumps([*rows, {"question": "q"}]))


def test_context_joins_the_question(read, recwarn):
    rows = [Row(question="When?\n\nContext: We open at 9.", answer="9")]
    assert read("question,context,answer\nWhen?,We open at 9.,9") == rows
    assert read("context,question,target\nWe open at 9.,When?,9") == rows
    assert read_rows([{"question": "When?", "Context": "We open at 9.", "answer": 9}]) == rows
    assert read("input,target,notes\na,b,") == [Row(question="a", answer="b")]
    assert not recwarn


def test_other_columns_are_named_and_never_shown(read):
    with pytest.warns(UserWarning, match=r"not see the columns 'Why', '\(no name\)'"):
        assert read(",question,Why,answer\n0,a,It is b,b") == [Row(question="a", answer="b")]
    with pytest.warns(UserWarning, match="not see the column 'why'"):
        read_rows([{"question": "a", "answer": "b", "why": "It is b"}])


def test_a_python_label_that_is_a_dict_is_json():
    assert read_rows([("q", {"ok": True})])[0].answer == '{"ok": true}'


def test_a_tolerance_may_have_a_decimal_comma(read):
    assert read("question;answer;tolerance\nq;5;0,01")[0].tolerance == 0.01


@pytest.mark.parametrize(
    "table",
    [
        "question;answer\nq;1,234",
        "question;answer\nq;1.234\nq;1,5\nq;1.5",
        "question\tanswer\nq\t1,234\nq\t12,5",
    ],
)
def test_a_number_that_reads_two_ways_is_refused(read, table):
    with pytest.raises(InputError, match=r"line 2: 1.234 is ambiguous.*Write 1234"):
        read(table)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (" ,b", "the question is empty"),
        ("a", "the answer is empty"),
        ("a,b,numerc", "Did you mean 'numeric'"),
        ("a,many,numeric", "not one number"),
        ("a,#N/A", "spreadsheet error"),
        ("a,(,regex", "regular expression"),
        ("a,5,,-1", "0 or more"),
        ("a,5,,5%", "0 or more"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, line, message):
    with pytest.raises(InputError, match=f"rows.csv, line 4: .*{message}"):
        read(f"question,answer,evaluator,tolerance\nq,a\n\n{line}")


@pytest.mark.parametrize(
    "bad", ["ab", ("a", "b", "c"), ("a", float("nan")), {"prompt": "a"}, Row(question="a"), 5]
)
def test_a_bad_python_row_is_named_by_its_position(bad):
    with pytest.raises(InputError, match=r"^Row 2"):
        read_rows([("q", "a"), bad])


def test_no_rows_is_refused(read):
    with pytest.raises(InputError, match="no rows"):
        read("question,answer\n,\n")
    with pytest.raises(InputError, match="no rows"):
        read_rows([])
