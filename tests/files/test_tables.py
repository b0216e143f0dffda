import json

import pytest

from context_agent._support.errors import InputError
from context_agent.files import tables
from context_agent.files.tables import read_table

WANTED = [("question", "answer"), ("context", "target")]


@pytest.fixture
def read(tmp_path):
    def read(content, wanted=WANTED, name="rows.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, wanted)

    return read


@pytest.mark.parametrize(
    "content",
    [
        'question,answer\n"Café, or tea?",1.10',
        "question;answer\r\nCafé, or tea?;1.10\r\n",
        "question\tanswer\nCafé, or tea?\t1.10\n".encode("utf-16"),
        "question|answer\nCafé, or tea?|1.10\n".encode("cp1252"),
        "|question|answer|\n|---|:---:|\n|Café, or tea?|1.10|\n",
        "```csv\nquestion;answer\nCafé, or tea?;1.10\n```\n",
        "\ufeffsep=~\nquestion~answer\nCafé, or tea?~1.10\n",
        '"Quiz, part one;;\n\n QUESTION ;Answer;;\n;;;\nCafé, or tea?;1.10;;\n\n',
        ',answer, question\n0,1.10, "Café, or tea?"\n,answer, question\n',
        '\n{"Question": "Café, or tea?", "answer": 1.10}\n\n',
        '[\n {\n  "question": "Caf\\u00e9, or tea?",\n  "answer": 1.10\n }\n]\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    table = read(content)
    assert table.columns == ("question", "answer")
    assert [(r.get("question"), r.get("Answer"), r.get("absent")) for r in table.records] == [
        ("Café, or tea?", "1.10", "")
    ]


def test_a_record_knows_the_line_that_it_starts_on(read):
    table = read('Title\nContext,Target,Case ID\n"two\nlines",a,7\n\nb\n')
    assert (table.columns, table.header) == (WANTED[1], ("Context", "Target", "Case ID"))
    assert [(r.line, r.get("context"), r.get("case_id")) for r in table.records] == [
        (3, "two\nlines", "7"),
        (6, "b", ""),
    ]


def test_a_single_column_keeps_its_commas(read):
    table = read('question\nOne, two; three?\n"Four, five?"\n', [("question",)])
    assert [r.get("question") for r in table.records] == ["One, two; three?", "Four, five?"]


def test_a_cell_may_be_long(read):
    [record] = read(f"question,answer\n{'word ' * 40_000},a").records
    assert len(record.get("question")) == 200_000


def test_json_values_become_text(read):
    [record] = read('{"question": {"a": [1.50, "é", true]}, "answer": null}').records
    assert (record.get("question"), record.get("answer")) == ('{"a": [1.50, "é", true]}', "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,answer\na,b\nc,1,200\n", "line 3: the row has more cells"),
        ('question,answer\na,b\n"c,d\ne,f\n', "line 3: a cell opens with a double quote"),
        ('question,answer\n"c,d\n"e",f\n', "line 2: a cell opens with a double quote"),
        ("Title\nquestion,answer,Answer\n", "line 2: the column 'answer' is there twice"),
        ("Title\nprompt;label\na;b\n", "'context' and 'target'. Found: 'prompt', 'label'"),
        ('{"prompt": "a"}', "Found: 'prompt'"),
        ('{"question": "a"}\n{"question": "b"\n{"answer": 1}', "line 2: the row is not valid JSON"),
        ('[{"question": "a"},\n 5]', "line 2: a row must be a JSON object"),
        ('{"answer": 1, "answer": 2}', "line 1: the column 'answer' is there twice"),
        ('{"answer": "\\ud83d"}', "line 1: .* half of a character"),
        pytest.param('{"answer": ' + "[" * 50_000, "line 1: .* nested too deeply", id="deep"),
    ],
)
def test_a_fault_is_named_by_file_and_line(read, content, message):
    with pytest.raises(InputError, match=f"rows.csv.*{message}"):
        read(content)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read("question,answer\na,b\n")


def test_rows_that_share_a_line_are_counted_as_rows(read):
    table = read('[{"question": "a", "answer": 1}, {"question": "b", "answer": 2}]')
    assert [(r.place, r.get("question")) for r in table.records] == [("row 1", "a"), ("row 2", "b")]


@pytest.mark.parametrize("indent", [None, 2])
def test_rows_may_stand_under_one_key(read, indent):
    rows = [{"question": "a", "answer": 1}, {"question": "b", "answer": 2}]
    with pytest.warns(UserWarning, match="under 'examples' were read. Left out: 'canary'"):
        table = read(json.dumps({"canary": "x", "examples": rows}, indent=indent))
    assert [r.get("answer") for r in table.records] == ["1", "2"]
    with pytest.raises(InputError, match="rows under 'train', 'test'"):
        read(json.dumps({"train": rows, "test": rows}, indent=indent))
    with pytest.raises(InputError, match="Found: 'prompt'"):
        read(json.dumps({"rows": [{"prompt": "a"}]}, indent=indent))


def test_a_row_of_totals_is_kept_and_named(read):
    with pytest.warns(UserWarning, match="line 3: 'TOTAL:' looks like a row of totals"):
        table = read("question,answer\nTotal cost of two?,4\nTOTAL:,4\n")
    assert len(table.records) == 2
