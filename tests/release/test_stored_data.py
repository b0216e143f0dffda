"""What the first release stored opens whole: each field is there, with the value that it had."""

import json
from pathlib import Path

import pytest
from release.snapshot import FIXTURES, FOLDER, lost

from context_agent import ACE, Playbook, Store, load_program

BATCHES = ("batch", "table_batch")


def fixture(name):
    return json.loads((FIXTURES / name).read_text("utf-8").replace(FOLDER, str(Path.cwd())))


def as_json(model):
    return json.loads(model.model_dump_json())


def test_the_lists_of_runs_and_the_playbooks_with_their_history_are_the_same(cli, recorded):
    for command, printed in recorded["printed"].items():
        assert lost(printed, cli(*command.split(), "--json").json, command) == []


def test_each_run_shows_the_same_result(cli, recorded):
    for name, job in recorded["jobs"].items():
        assert lost(job["shown"], cli("runs", "show", job["id"], "--json").json, name) == []
        assert job["shown"].get("best_output", "").strip() in cli("runs", "show", job["id"]).out


def test_each_run_has_a_report_that_names_its_criteria(cli, recorded):
    for name, job in recorded["jobs"].items():
        criteria = [verdict["criterion"] for verdict in job["shown"].get("verdicts", ())]
        assert cli("runs", "report", job["id"], "--output", f"{name}.html").code == 0
        report = Path(f"{name}.html").read_text("utf-8")
        assert [c for c in (job["shown"]["name"], *criteria) if c not in report] == [], name


def test_a_half_done_batch_reports_each_item(cli, recorded):
    assert cli("runs", "report", recorded["jobs"]["batch"]["id"], "--output", "r.jsonl").code == 0
    items = [json.loads(line) for line in Path("r.jsonl").read_text("utf-8").splitlines()]
    assert [item["status"] for item in items] == ["PASS", "PASS", "UNFINISHED", "UNFINISHED"]


def test_python_reads_the_same_runs_and_playbook(recorded, server):
    store, printed = Store("store/runs.db"), recorded["printed"]
    assert [run.run_id for run in store.runs()] == [run["run_id"] for run in printed["runs list"]]
    for name, job in recorded["jobs"].items():
        if name not in BATCHES:
            assert lost(job["shown"], as_json(store.result(job["id"])), name) == []
    ace = ACE("scripted", base_url=server.url, playbook="shop", store=store)
    assert lost(printed["playbook show --playbook shop"], as_json(ace.playbook)) == []


def test_a_finished_run_can_be_revised(cli, recorded):
    job = recorded["jobs"]["finished"]
    ran = cli("runs", "revise", job["id"], "It mentions figs", "--json")
    assert ran.json["best_output"] == f"{job['shown']['best_output']} We sell figs."


def test_a_playbook_answers_and_rolls_back_to_another_branch(cli, recorded):
    shop = ("--playbook", "shop")
    assert cli("playbook", "ask", "What is the code for plums?", *shop).out == "LX\n"
    assert cli("playbook", "rollback", 4, *shop).code == 0
    fourth = recorded["printed"]["playbook show --playbook shop --revision 4"]
    assert lost(fourth["bullets"], cli("playbook", "show", *shop, "--json").json["bullets"]) == []


@pytest.mark.parametrize("name", ["every_field", "every_playbook_field"])
def test_a_program_file_is_read_as_it_was(recorded, name):
    program = load_program(f"{name}.yaml", allow_exec=True)
    assert lost(fixture(f"{name}.json"), as_json(program)) == []


def test_a_program_saved_as_json_is_read_as_it_was(recorded):
    Path("saved.json").write_text(json.dumps(fixture("every_field.json")))
    program = load_program("saved.json", allow_exec=True)
    assert lost(fixture("every_field.json"), as_json(program)) == []


def test_a_playbooks_json_is_read_and_imported(cli, recorded):
    exported = fixture("playbook.json")
    assert lost(exported, as_json(Playbook.model_validate(exported))) == []
    assert cli("playbook", "import", FIXTURES / "playbook.json", "--playbook", "copy").code == 0
    copy = cli("playbook", "show", "--playbook", "copy", "--json").json
    kept = ("section", "text", "helpful", "harmful", "questions")
    bullets = [{field: bullet[field] for field in kept} for bullet in exported["bullets"]]
    assert lost(bullets, copy["bullets"]) == []


def test_the_comparison_allows_a_new_field_and_nothing_else():
    before = {"a": [{"b": 1}], "c": None}
    assert lost(before, {"a": [{"b": 1, "new": 2}], "c": None}) == []
    assert lost(before, {"a": [{"b": 2}]}) == ["$.a[0].b was 1, and is 2", "$.c is gone"]
    assert lost(before, {"a": [], "c": None}) == ["$.a was [{'b': 1}], and is []"]
