import json
import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
import skills_ref
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"
FINANCE = EXAMPLES / "sample_inputs" / "finance.jsonl"
ROWS = [json.loads(line) for line in FINANCE.read_text().splitlines()]
LESSON = "Mind the unit"


def teach(server, solve):
    """The pupil gets a question right only when the lesson is in its prompt."""

    def answer(call):
        taught = LESSON in call.tag("playbook")
        return json.dumps({"answer": solve(call.tag("question")) if taught else "0"})

    lesson = json.dumps({"when": "a question asks what or how many", "then": LESSON})
    server.roles |= {"generator": answer, "reflector": lambda _: lesson, "curator": lambda _: "{}"}


def target_of(question):
    return next(row["target"] for row in ROWS if question in row["context"])


@pytest.fixture
def example(server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    os.environ.update(
        CONTEXT_AGENT_MODEL="openai-chat:scripted",
        CONTEXT_AGENT_LOCAL_ONLY="1",
        OPENAI_BASE_URL=server.url,
        OPENAI_API_KEY="unset",
        ACE_EMBEDDER="none",
    )
    teach(server, target_of)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_online_loop_answers_before_it_learns(example, server):
    def count(question):
        boxes, box = re.search(r"(\d+) (\w+)s", question).groups()
        return int(boxes) * {"crate": 14, "tray": 9}[box]

    teach(server, count)
    out = example("online_agent_loop.py")
    assert re.findall(r"^(right|wrong):", out, re.M) == ["wrong", *["right"] * 7]
    assert LESSON in out


def test_finance_trains_on_half_of_the_sample_and_tests_on_the_other(example, server):
    out = example("run_finance.py")
    assert "Without the playbook: 0 of 18 right" in out
    assert "With the playbook:    18 of 18 right" in out
    assert LESSON in out
    studied = {call.tag("question") for call in server.of("reflector")}
    assert studied
    assert not any(question in row["context"] for question in studied for row in ROWS[18:])


def test_finance_shows_the_model_the_question_without_its_formula(example, server):
    Path("rows.jsonl").write_text(json.dumps(ROWS[0]))
    example("run_finance.py", "--train", "rows.jsonl", "--test", "rows.jsonl", "--validate")
    [asked] = {call.tag("question") for call in server.of("generator")}
    assert ROWS[0]["context"].endswith(f"Question: {asked}. Answer:")


def test_finance_with_a_store_repeats_no_call_and_exports_a_valid_skill(example, server):
    arguments = ["--train_size", 2, "--test_size", 2, "--batch_size", 2, "--store", "runs.db"]
    arguments += ["--model", "openai-chat:other", "--export-skill", "finance/SKILL.md"]
    first = example("run_finance.py", *arguments)
    calls = len(server.calls)
    assert example("run_finance.py", *arguments) == first
    assert len(server.calls) == calls
    assert {call.body["model"] for call in server.calls} == {"other"}
    assert skills_ref.validate(Path("finance")) == []


def test_finance_names_a_file_that_is_not_rows(example, server, capsys):
    Path("rows.jsonl").write_text("question,answer")
    with pytest.raises(SystemExit, match="2"):
        example("run_finance.py", "--train", "rows.jsonl")
    assert "rows.jsonl must be JSON lines" in capsys.readouterr().err
    assert not server.calls


@pytest.mark.usefixtures("example")
def test_the_notebook_is_stored_without_outputs_and_runs(tmp_path):
    notebook = nbformat.read(EXAMPLES / "offline_optimize_finance.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    shutil.copytree(FINANCE.parent, tmp_path / "sample_inputs")
    os.environ["IPYTHONDIR"] = str(tmp_path / "ipython")
    NotebookClient(notebook, startup_timeout=300).execute(cwd=tmp_path)
    assert "9 of 9 right" in str(notebook.cells[-3].outputs)
    assert LESSON in (tmp_path / "finance" / "SKILL.md").read_text()
