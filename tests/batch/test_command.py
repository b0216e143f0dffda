import json
import os
import threading
from pathlib import Path

import pytest
from scripted import proposal

from context_agent.cli import batch_display

IMPROVED = {
    "a.txt": "A: apples, pears.",
    "b.md": "B: apples. We sell pears.",
    "deep/c.txt": "C: none. We sell apples. We sell pears.",
}


def test_the_summary_has_each_criterion_and_the_worst_items(batch, notes, server):
    ran = batch("in", "--eval-only")
    assert ran.code == 1
    assert ran.out.splitlines()[:9] == [
        "criterion   passed     fail",
        "pears          33%        2",
        "apples         67%        1",
        "",
        "Worst items:",
        "  0/2  deep/c.txt: apples, pears",
        "  1/2  b.md: pears",
        "",
        "1 of 3 items passed (33%), 2 failed.",
    ]
    assert [call.role for call in server.calls] == ["judge"] * 3


def test_the_output_folder_mirrors_the_inputs(batch, notes, server, tree):
    before = tree("in")
    ran = batch("in", "--output-dir", "out", "--json")
    assert (ran.code, tree("out"), tree("in")) == (0, IMPROVED, before)
    rates = {c["name"]: (c["before"], c["after"]) for c in ran.json["criteria"]}
    assert rates == {"apples": (2, 3), "pears": (1, 3)}
    assert ran.json["usage"]["calls"] == len(server.calls)


def test_a_result_keeps_its_inputs_encoding_and_line_ends(batch, files):
    files({"in/a.txt": "Café\r\napples".encode("utf-16")})
    batch("in", "--output-dir", "out")
    assert Path("out/a.txt").read_bytes() == "Café\r\napples We sell pears.".encode("utf-16")


def test_a_text_about_material_is_not_named_like_it(batch, files, tree):
    files({"in/a.json": '{"stock": 1}'})
    batch("in", "--input-role", "material", "--output-dir", "out")
    assert tree("out") == {"a.json.txt": "A note. We sell apples. We sell pears.\n"}


def test_the_texts_can_be_asked_for_afterwards(batch, notes, server, tree):
    assert "run it again with --output-dir" in batch("in").err
    server.calls.clear()
    batch("in", "--output-dir", "out")
    Path("out/b.md").unlink()
    batch("in", "--output-dir", "out")
    assert (tree("out"), server.calls) == (IMPROVED, [])


def test_an_output_folder_among_the_inputs_is_no_input_next_time(batch, notes, tree):
    for _ in range(2):
        assert batch("in", "--output-dir", "in/out", "--json").json["total"] == 3
    assert tree("in/out") == IMPROVED


@pytest.mark.parametrize(
    "flags",
    [
        ["--output-dir", "in"],
        ["--output-dir", "."],
        ["--output-dir", "in/deep"],
        ["--output-dir", "link"],
        ["--report", "in/table.csv"],
        ["--save-program", "in/a.txt"],
    ],
)
def test_no_input_is_overwritten(batch, notes, files, server, tree, flags):
    files({"in/table.csv": "apples,pears"})
    Path("link").symlink_to("in")
    before = tree("in")
    ran = batch("in", *flags)
    assert (ran.code, tree("in"), server.calls) == (2, before, [])
    assert "overwritten" in ran.err


def test_in_place_keeps_backups_and_its_own_output_is_no_change(batch, notes, server, tree):
    assert batch("in", "--in-place").code == 0
    backups = {"b.md.bak": "B: apples.", "deep/c.txt.bak": "C: none."}
    assert tree("in") == IMPROVED | backups
    server.calls.clear()
    again = batch("in", "--in-place", "--json").json
    assert (again["total"], server.calls, tree("in")) == (3, [], IMPROVED | backups)
    assert [c["before"] for c in again["criteria"]] == [2, 1]


def test_a_file_that_is_edited_meanwhile_is_left_alone(batch, files, server):
    files({"in/a.txt": "A."})
    server.intercept = lambda call: files({"in/a.txt": "Mine."})
    ran = batch("in", "--in-place")
    assert (ran.code, Path("in/a.txt").read_text()) == (3, "Mine.")
    assert "changed after it was read" in ran.out


def test_a_prompt_is_bootstrapped_once_and_copies_no_inputs_values(cli, files, server):
    files({f"in/{n}.txt": f"Order 4471{n} is late." for n in range(3)})
    server.says("bootstrap", proposal("44710", "44711", "44712", "apples"), proposal("apples"))
    command = ["batch", "in", "--prompt", "Is it a good note?", "--eval-only", "--json"]
    first = cli(*command).json
    assert [c["name"] for c in first["criteria"]] == ["apples"]
    server.calls.clear()
    files({"in/new.txt": "We have apples."})
    second = cli(*command).json
    assert [call.role for call in server.calls] == ["judge"]
    assert (second["run_id"], second["total"], second["passed"]) == (first["run_id"], 4, 1)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--min-pass-rate", "33%"], 0),
        (["--min-pass-rate", "0.34"], 1),
        (["--min-pass-rate", "0,66", "--fail-on", "required"], 0),
    ],
)
def test_the_pass_rate_decides_the_exit_code(batch, notes, flags, code):
    assert batch("in", "--eval-only", *flags).code == code


def test_concurrency_counts_calls_over_all_items(batch, many, server):
    many(9)
    three, flying, seen = threading.Barrier(3), [], []

    def meet(call):
        flying.append(call)
        seen.append(len(flying))
        three.wait(60)
        flying.pop()

    server.intercept = meet
    assert batch("in", "--eval-only", "--concurrency", 3, "--json").json["failed"] == 9
    assert max(seen) == 3


def test_the_time_limit_is_the_batchs(batch, notes, server):
    over = threading.Event()
    server.intercept = lambda call: over.wait(60) and None
    ran = batch("in", "--eval-only", "--max-time", 0.3, "--json")
    over.set()
    assert (ran.code, ran.json["unfinished"]) == (3, 3)
    assert "The time limit of 0.3 s is reached. Raise --max-time to go on." in ran.err


@pytest.mark.parametrize(("answer", "code", "calls"), [(False, 130, 0), (True, 1, 3)])
def test_a_large_batch_asks_first(batch, notes, server, monkeypatch, answer, code, calls):
    asked = []
    monkeypatch.setattr(batch_display, "LARGE", 3)
    monkeypatch.setattr(batch_display, "can_ask", lambda: True)
    monkeypatch.setattr(batch_display.Display, "confirm", lambda _, q: asked.append(q) or answer)
    assert (batch("in", "--eval-only", "--prices", "1,2").code, len(server.calls)) == (code, calls)
    [question] = asked
    assert "has 3 items" in question
    assert "$" in question


def test_a_dry_run_shows_the_cost_and_can_be_resumed(batch, cli, notes, server):
    ran = batch("in", "--eval-only", "--dry-run")
    assert (ran.code, server.calls) == (0, [])
    assert "name: fruit" in ran.out
    assert "Estimate: 3 calls" in ran.err
    resumed = cli(*ran.err.partition("with: context-agent ")[2].split())
    assert (resumed.code, len(server.calls)) == (1, 3)


def test_progress_forecasts_time_and_cost(batch, many, monkeypatch):
    many(4)
    monkeypatch.setattr(batch_display, "LINE_SECONDS", 0)
    monkeypatch.setattr("context_agent.batch.progress.TALLY_SECONDS", 0)
    ran = batch("in", "--eval-only", "--prices", "1000,1000", "--concurrency", 4, "--json")
    [half] = [line for line in ran.err.splitlines() if line.startswith("2 of 4 items, about")]
    assert f"left, ${ran.json['usage']['cost']:.2f} in all" in half


def test_checks_alone_need_no_model_and_no_store(cli, files):
    files({"a.txt": "apples", "b.txt": "pears"})
    del os.environ["CONTEXT_AGENT_MODEL"], os.environ["CONTEXT_AGENT_BASE_URL"]
    flags = ["--check", "grep -q apples {}", "--eval-only", "--no-store", "--report", "r.jsonl"]
    assert cli("batch", "*.txt", *flags).code == 1
    rows = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert [(r["item"], r["status"]) for r in rows] == [("a.txt", "PASS"), ("b.txt", "FAIL")]
    assert not Path("store").exists()


def test_a_batch_is_one_run_to_list_show_and_delete(batch, cli, notes):
    ran = batch("in", "--eval-only", "--json").json
    [listed] = cli("runs", "list", "--json").json
    assert (listed["run_id"], listed["best_score"], listed["max_score"]) == (ran["run_id"], 1, 3)
    assert cli("runs", "show", ran["run_id"], "--json").json == ran
    assert "0/2 pass" in cli("runs", "show", item := ran["worst"][0]["run_id"]).out
    assert cli("runs", "report", ran["run_id"], "--output", "r.csv").code == 0
    assert Path("r.csv").read_text("utf-8").count("\n") == 4
    cli("runs", "delete", ran["run_id"])
    assert cli("runs", "show", item).code == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in", "--prompt", "Improve"], "not both"),
        (["nowhere"], "does not exist"),
        (["in/*.pdf"], "No file matches"),
        (["t.csv"], "which --column"),
        (["t.csv", "--column", "txet"], "Found: 'id', 'text'"),
        (["t.csv", "--column", "text", "--in-place"], "neither"),
        (["in", "--id-column", "id"], "needs --column"),
        (["in", "--eval-only", "--in-place"], "writes no texts"),
        (["in", "--input-role", "material", "--in-place"], "must not replace"),
        (["in", "--min-pass-rate", "90"], "0.9 or 90%"),
        (["in", "--report", "r.pdf"], "what kind of report"),
        (["in", "--no-store"], "would be lost"),
        (["in", "--fresh", "--dry-run"], "does not go with"),
        (["in", "--max-cost", "1"], "price of"),
    ],
)
def test_bad_usage_is_refused_and_leaves_nothing(batch, cli, notes, files, arguments, message):
    files({"t.csv": "id,text\n1,apples\n"})
    ran = batch(*arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert cli("runs", "list", "--json").json == []
