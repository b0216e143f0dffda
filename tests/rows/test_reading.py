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
    ("cells", "answers"),
    [
        (["12,5", "1,234", "1.234", "1.200,50 €"], ["12.5", "1.234", "1234", "1200.50 €"]),
        (["12.5", "1,234", "1.234"], ["12.5", "1,234", "1.234"]),
        (["0,125", "1,2,3", "Rome, Italy"], ["0.125", "1,2,3", "Rome, Italy"]),
    ],
)
def test_a_semicolon_table_shows_its_own_decimal_mark(read, cells, answers):
    rows = read("question;answer\n" + "".join(f"q;{cell}\n" for cell in cells))
    assert [row.answer for row in rows] == answers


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
