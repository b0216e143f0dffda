import csv
import json
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import docx
from bs4 import BeautifulSoup


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_format_tells_of_every_item(batch, notes, files):
    files({"in/<b>&.bin": b"\0\1"})
    reports = [f"--report={name}" for name in ("r.csv", "r.jsonl", "r.xml", "my #1.html")]
    batch("in", "--cycles", 1, *reports)
    statuses = {"<b>&.bin": "ERROR", "a.txt": "PASS", "b.md": "PASS", "deep/c.txt": "FAIL"}

    *_, last = table = rows_of("r.csv")
    assert {row["item"]: row["status"] for row in table} == statuses
    columns = ["score_before", "score", "apples (before)", "apples (after)", "pears (reason)"]
    assert [last[name] for name in columns] == ["0", "1", "FAIL", "PASS", "no pears"]

    lines = [json.loads(line) for line in Path("r.jsonl").read_text("utf-8").splitlines()]
    assert {line["item"]: line["status"] for line in lines} == statuses
    assert lines[-1]["verdicts"][0]["quote"] == "apples"

    [suite] = ElementTree.parse("r.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert [[c.tag for c in case] for case in suite] == [["error"], [], [], ["failure"]]

    everything = BeautifulSoup(Path("my #1.html").read_bytes(), "html.parser").select("tbody")[-1]
    assert {row.th.text: row.td.text for row in everything.select("tr")} == statuses
    link = everything.find("a", string="deep/c.txt")["href"]
    assert "#" not in link
    assert "no pears" in Path(unquote(link)).read_text("utf-8")


def test_cells_that_look_like_formulas_stay_text(batch, files):
    texts = [f"{start}1 apples pears" for start in ("=", "+", "-", "@", " =", "＝")]
    files({"=t.jsonl": "\n".join(json.dumps({"text": text}) for text in texts)})
    batch("=t.jsonl", "--column", "text", "--report", "r.csv")
    assert [(row["item"], row["text"]) for row in rows_of("r.csv")] == [
        (f"'=t.jsonl:{line}", f"'{text}") for line, text in enumerate(texts, 1)
    ]


def test_what_a_document_loses_is_said_and_reported(batch):
    document = docx.Document()
    document.add_paragraph("apples, pears")
    document.add_picture(str(Path(__file__).parents[2] / "docs/report.png"))
    document.save("a.docx")
    ran = batch("a.docx", "--eval-only", "--report", "r.csv")
    [row] = rows_of("r.csv")
    assert (ran.code, "picture" in row["left_out"]) == (0, True)
    assert f"a.docx: {row['left_out']}" in ran.err


def test_junit_does_not_pass_a_batch_that_stopped(batch, notes):
    batch("in", "--eval-only", "--max-calls", 0, "--report", "r.xml")
    [suite] = ElementTree.parse("r.xml").getroot()
    assert len(suite.findall("*/error")) == int(suite.get("errors")) == 4


def test_reports_among_the_inputs_are_no_inputs_next_time(batch, notes):
    reports = [f"--report=in/r.{kind}" for kind in ("csv", "jsonl", "xml", "html")]
    assert batch("in", "--eval-only", *reports, "--json").json["total"] == 3
    Path("in/a.txt").unlink()
    assert batch("in", "--eval-only", *reports, "--json").json["total"] == 2
    assert len([*Path("in/r-items").iterdir()]) == 2
