import os
from pathlib import Path

import pytest

from context_agent._support.errors import InputError
from context_agent.batch.inputs import Inputs


def read(*named, **columns):
    def text(listed):
        try:
            return listed.read().text
        except InputError as error:
            return f"! {error}"

    return {listed.name: text(listed) for listed in Inputs(named, **columns)}


@pytest.mark.parametrize(
    ("named", "names"),
    [
        (["in"], ["a.txt", "b.md", "deep/c.txt"]),
        (["in/", "./in/b.md", "in/deep/.."], ["a.txt", "b.md", "deep/c.txt"]),
        (["in/**/*.txt"], ["a.txt", "deep/c.txt"]),
        (["in/**"], ["a.txt", "b.md", "deep/c.txt"]),
        (["in/deep/c.txt", "x[1].txt"], ["in/deep/c.txt", "x[1].txt"]),
    ],
)
def test_each_file_is_listed_once_without_hidden_ones_and_backups(notes, files, named, names):
    files({"in/.git/config": "x", "in/a.txt.bak": "x", "in/a.txt.bak.2": "x", "x[1].txt": "x"})
    assert list(read(*named)) == names


def test_a_link_back_is_not_followed(notes):
    Path("in/deep/up").symlink_to("..")
    assert list(read("in")) == ["a.txt", "b.md", "deep/c.txt"]


def test_a_file_is_read_when_its_turn_comes(batch, many, files, server):
    many(4)
    changes = [{"in/003.txt": "apples, pears"}]  # Once: a later write could meet the read.
    server.intercept = lambda call: files(changes.pop() if changes else {})
    assert batch("in", "--eval-only", "--concurrency", 1, "--json").json["passed"] == 1


def test_a_name_that_is_not_utf_8_gets_its_result(batch, files):
    files({(name := os.fsdecode(b"in/caf\xe9.txt")): "apples, pears", f"{name}.bin": b"\0\1"})
    assert "Give its folder" in batch(name).err
    ran = batch("in", "--output-dir", "out", "--report", "r.html", "--json").json
    assert (ran["passed"], ran["errors"]) == (1, 1)
    assert os.listdir(b"out") == [b"caf\xe9.txt"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'id,text\n7,"Café, or\ntea?"'),
        ("t.csv", 'Notes;;\r\n\r\n ID ;Text;\r\n7;"Café, or\r\ntea?";\r\n;;\r\n'.encode("cp1252")),
        ("t.csv", 'id\ttext\n7\t"Café, or\ntea?"\n'.encode("utf-16")),
        ("t.csv", '\ufeffsep=;\nid;text\nid;text\n7;"Café, or\ntea?"\n'),
        ("t.jsonl", '\ufeff\n{"id": 7, "Text": "Café, or\\ntea?"}\r\n\r\n'),
        ("t.jsonl", '{\n "id": 7,\n "text": "Café, or\\ntea?"\n}\n'),
        ("t.json", '{"rows": [{"id": 7, "text": "Café, or\\ntea?"}]}'),
        ("t.json", '[{"id": 7, "text": "Café, or\\ntea?"}]'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(files, name, content):
    files({name: content})
    assert read(name, column="text", id_column="id") == {f"{name}#7": "Café, or\ntea?"}


def test_the_rows_of_an_array_on_one_line_have_names_of_their_own(files):
    files({"t.json": '[{"text": "a"}, {"text": "b"}]'})
    assert read("t.json", column="text") == {"t.json:1": "a", "t.json:2": "b"}


def test_the_first_accent_may_come_late(files):
    files({"t.csv": ("text\n" + "x" * 200_000 + "\nUn café à côté\n").encode("cp1252")})
    assert read("t.csv", column="text")["t.csv:3"] == "Un café à côté"


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("t.csv", "2,b,c", "more cells"),
        ("t.csv", '2,"b"c', "double quote"),
        ("t.csv", "2, ", "empty"),
        ("t.csv", "2,b\0", "NUL"),
        ("t.csv", "1,b", "no other row has"),
        ("t.jsonl", '{"id": 2, "text": ', "not valid JSON"),
        ("t.jsonl", '{"id": 2}', "has no 'text'"),
        pytest.param("t.jsonl", '{"text": ' + "[" * 50_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_row_costs_one_result(files, name, row, message):
    as_json = f'{{"id": 1, "text": "a"}}\n{row}\n{{"id": 3, "text": "c"}}'
    files({name: f"id,text\n1,a\n{row}\n3,c" if name == "t.csv" else as_json})
    first, bad, last = read(name, column="text", id_column="id").values()
    assert (first, last) == ("a", "c")
    assert message in bad


def test_a_rows_id_names_its_file_and_no_other(batch, files, tree):
    files({"t.csv": "id,text\n../../x,apples pears\nA-1,pears apples\n"})
    batch("t.csv", "--column", "text", "--id-column", "id", "--output-dir", "out")
    assert tree("out") == {
        "t.csv/%2E.%2F..%2Fx.txt": "apples pears\n",
        "t.csv/A-1.txt": "pears apples\n",
    }
