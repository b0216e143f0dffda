"""`optimize` on a skill's folder, and what `improve-skill` makes of the linked files."""

import json
import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
import skills_ref
from scripted import Fault, calls_tool, judge

ROOT = Path(__file__).parents[2]
SKILL = Path("skills/expenses/SKILL.md")
POLICY = "references/policy.md"
TASKS = "optimize", "skills/expenses", "--tasks", "expenses-tasks.csv"
TRIGGERS = "optimize", "skills/expenses", "--triggers", "expenses-triggers.csv"
DRAFT = "optimize", "skills/expenses", "--triggers", "new.csv"
HINT = "Read the policy first."
TUNED = "Reimbursement: use it when staff want #costs repaid."


@pytest.fixture(autouse=True)
def samples(cli, tmp_path):
    shutil.copytree(ROOT / "examples/sample_inputs", tmp_path, dirs_exist_ok=True)


def labels(table):
    return dict(line.split(",")[:2] for line in Path(table).read_text().splitlines()[1:])


def proposes(server, *candidates):
    server.says("proposer", json.dumps({"candidates": candidates}))


@pytest.fixture
def reader(server):
    """A target that knows the accounts once it has seen the policy, and opens it only if told."""

    def answer(call):
        if "| MOVE |" in "".join([call.system, *call.tool_results]):
            return labels("expenses-tasks.csv")[call.prompt]
        is_told = HINT in call.system or call.prompt.startswith("Call the tool")
        return calls_tool("read_file", path=POLICY) if is_told else "no idea"

    server.roles["generator"] = answer
    proposes(server, {"add": HINT})


@pytest.fixture
def chooser(server):
    """A target that chooses rightly only by the tuned description."""

    def choose(call):
        if TUNED not in call.system:
            return '{"skill": "expenses"}'
        if labels("expenses-triggers.csv")[call.prompt] == "yes":
            return "Expenses."
        return json.dumps({"skill": "book-travel" if "train" in call.prompt else "none"})

    server.roles["generator"] = choose
    proposes(server, {"prompt": TUNED.replace(" use", "\nuse")})


def test_the_target_reads_a_linked_file_and_the_skill_is_written_in_place(cli, server, reader):
    before = SKILL.read_text()
    ran = cli(*TASKS, "--in-place")
    assert (ran.code, SKILL.read_text()) == (0, f"{before}\n{HINT}\n")
    assert "0 right before, 8 after" in ran.err
    first_row = server.calls[1]
    assert (first_row.system, first_row.body["temperature"]) == (before.strip(), 0)
    assert [tool["function"]["name"] for tool in first_row.body["tools"]] == ["read_file"]
    assert "| MOVE |" in server.of("proposer")[0].system


@pytest.mark.parametrize(
    "reply",
    [
        "I have no tools.",
        Fault(400, "tiny does not support tools"),
        Fault(404, "No endpoints found that support tool use"),
        Fault(500, "tools param requires --jinja flag"),
    ],
)
def test_a_target_without_tools_gets_the_files_in_its_prompt(cli, server, reader, reply):
    server.intercept = lambda call: reply if call.body.get("tools") else None
    ran = cli(*TASKS, "--json")
    assert (ran.code, ran.json["best_score"]) == (0, 8)
    assert sum("tools" in call.body for call in server.calls) == 1
    assert any("does not call tools" in note for note in ran.json["notes"])


def test_a_bad_key_is_not_taken_for_a_lack_of_tools(cli, server, reader):
    server.intercept = lambda call: Fault(401, "Bad key")
    ran = cli(*TASKS)
    assert ran.code == 3
    assert "does not call tools" not in ran.err


def test_a_target_that_never_stops_reading_gives_no_answer(cli, server):
    server.says("generator", calls_tool("read_file", path="../book-travel/SKILL.md"))
    ran = cli(*TASKS)
    assert ran.code == 3
    assert "went on calling tools" in ran.err
    assert "not one of the skill's files" in server.calls[-1].tool_results[0]


def test_a_skill_with_no_files_gets_no_tool_and_keeps_its_placeholders(cli, server):
    SKILL.write_text("---\nname: expenses\ndescription: a: b\n---\nAnswer {question}. [x](x.md)\n")
    ran = cli(*TASKS)
    assert "tools" not in server.calls[0].body
    assert "Answer {question}." in server.calls[0].system
    assert "x.md was not read: it is missing." in ran.err
    assert "Code first repaired the frontmatter." in ran.err
    assert "description: 'a: b'" in ran.out


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        ({"add": "See [more](more.md)."}, "names a file that the skill does not link to: more.md"),
        ({"add": "x\n" * 500}, "lines, and may have 499"),
        ({"edits": [{"search": "Never approve", "replace": "Approve"}]}, "it loses"),
    ],
)
def test_a_candidate_that_breaks_the_skill_is_refused(cli, server, reader, candidate, reason):
    proposes(server, candidate)
    result = cli(*TASKS, "--json").json
    assert reason in result["optimization"]["candidates"][1]["reason"]
    assert result["best_output"] == SKILL.read_text()


@pytest.mark.parametrize("limit", [("--max-calls", 20), ("--max-tool-calls", 3)])
def test_a_resume_repeats_no_call_and_sees_the_files_as_they_were(cli, server, reader, limit):
    whole, calls = cli(*TASKS, "--no-store"), len(server.calls)
    stopped = cli(*TASKS, *limit)
    assert stopped.code == 3
    (SKILL.parent / POLICY).unlink()
    resumed = cli("runs", "resume", stopped.run_id, limit[0], 1000)
    assert (resumed.code, resumed.out, len(server.calls)) == (0, whole.out, 2 * calls)


@pytest.mark.parametrize("command", [TASKS, TRIGGERS])
def test_a_dry_run_calls_no_model(cli, server, command):
    assert (cli(*command, "--dry-run").code, server.calls) == (0, [])


def test_triggers_change_the_description_and_nothing_else(cli, server, chooser):
    before = SKILL.read_text()
    ran = cli(*TRIGGERS, "--in-place")
    assert ran.code == 0
    assert SKILL.read_text() == before.replace("Helps with money.", f"'{TUNED}'")
    assert skills_ref.validate(SKILL.parent) == []
    assert "5 right before, 10 after" in ran.err
    assert "model-labelled, and may be wrong: 20." in ran.err
    assert "does not see" not in ran.err
    listed = re.findall(r"^- ([\w-]+): ", server.calls[0].system, re.M)
    assert listed == ["book-travel", "expenses"]
    assert "40 euros" not in server.calls[0].system


@pytest.mark.parametrize(("said", "right"), [("book-travel", 5), ("none", 5), ("Hello!", 0)])
def test_a_sibling_counts_as_not_triggering_and_chatter_does_not(cli, server, said, right):
    server.says("generator", said)
    assert cli(*TRIGGERS, "--json").json["best_score"] == right


def test_a_description_over_the_formats_limit_is_refused(cli, server, chooser):
    proposes(server, {"prompt": TUNED + " More." * 200})
    assert (
        "may have 1,024" in cli(*TRIGGERS, "--json").json["optimization"]["candidates"][1]["reason"]
    )


def test_a_missing_table_is_drafted_for_the_user_and_never_overwritten(cli, server):
    drafted = {"should_trigger": ["=Pay, please", "Both"], "near_misses": ["Book it", "both"]}
    server.says("proposer", json.dumps(drafted))
    ran = cli(*DRAFT)
    assert (ran.code, ran.out, len(server.calls)) == (0, "", 1)
    assert Path("new.csv").read_text() == (
        'request,should_trigger,labelled_by\n"Pay, please",yes,model\nBook it,no,model\n'
    )
    assert "2 model-labelled requests" in ran.err
    assert "book-travel" in server.calls[0].prompt
    Path("new.csv").write_text("corrected")
    assert cli("runs", "resume", ran.run_id).code == 2
    assert Path("new.csv").read_text() == "corrected"
    assert cli("runs", "show", ran.run_id).code == 0


def test_a_useless_draft_writes_nothing_and_a_resume_asks_again(cli, server):
    server.says("proposer", "Sorry.", '{"should_trigger": ["a"], "near_misses": ["b"]}')
    ran = cli(*DRAFT)
    assert (ran.code, Path("new.csv").exists()) == (3, False)
    assert (cli("runs", "resume", ran.run_id).code, Path("new.csv").exists()) == (0, True)


@pytest.mark.parametrize(
    ("words", "table", "error"),
    [
        (("optimize", "skills", *TASKS[2:]), "", "is a folder of skills"),
        (("optimize", "prompt.txt", *TRIGGERS[2:]), "", "--triggers is for a skill"),
        (TASKS[:2], "", "--tasks or --triggers"),
        ((*TRIGGERS, *TASKS[2:]), "", "give no --tasks"),
        ((*TRIGGERS, "--criterion", "Is kind"), "", "by its label alone"),
        ((*DRAFT, "--in-place"), "", "new.csv does not exist"),
        (DRAFT, "a,yes\nb,maybe", "is 'maybe' for 'b'"),
        (DRAFT, "a,yes\nb,", "is '' for 'b'"),
        (DRAFT, "a,yes\nb,TRUE", "all have the same label"),
    ],
)
def test_bad_input_is_refused_before_any_call(cli, server, words, table, error):
    if table:
        Path("new.csv").write_text(f"request,should_trigger\n{table}\n")
    ran = cli(*words)
    assert (ran.code, server.calls) == (2, [])
    assert error in " ".join(ran.err.split())


@pytest.mark.parametrize("command", [TASKS, ("improve-skill", "--target", "skills")])
def test_a_key_in_a_linked_file_goes_nowhere(cli, server, command):
    os.environ["OPENAI_API_KEY"] = key = "sk-made-up-" + "x" * 30
    (SKILL.parent / POLICY).write_text(key)
    assert (cli(*command).code, server.calls) == (2, [])
    assert cli("runs", "list", "--json").json == []


def test_improve_skill_says_where_a_file_contradicts_the_skill(cli, server):
    def compare(call):
        verdicts = json.loads(judge(call))
        for number, line in call.ledger("agrees_with_files").items():
            if "40 euros" in line:
                claims = verdicts["agrees_with_files"]["claims"]
                [claim] = (claim for claim in claims if claim["line"] == number)
                claim |= {"status": "contradicted", "quotes": ["A meal may cost up to 30 euros."]}
        return json.dumps(verdicts)

    server.roles["judge"] = compare
    ran = cli("improve-skill", "--target", SKILL, "--eval-only", "--json")
    failed = [v["criterion"] for v in ran.json["verdicts"] if v["status"] != "PASS"]
    assert (ran.code, failed) == (1, ["agrees_with_files"])
    assert "facts_supported" not in ran.out
    assert ran.json["notes"][-1] == (
        f'{POLICY} contradicts the skill: "A meal may cost up to 30 euros.", '
        'where the skill has "A meal may cost up to 40 euros."'
    )


def test_a_saved_program_holds_no_file_and_suits_a_skill_with_none(cli):
    scoring = "improve-skill", "--eval-only", "--json", "--target"
    cli(*scoring, SKILL, "--save-program", "saved.yaml")
    assert "MOVE" not in Path("saved.yaml").read_text()
    for target, sources in ((SKILL, [POLICY]), ("skills/book-travel", [])):
        ran = cli(*scoring, target, "--program", "saved.yaml")
        assert (ran.code, [source["name"] for source in ran.json["sources"]]) == (0, sources)


def test_the_benchmark_scores_the_held_out_half_and_resumes(server, chooser, monkeypatch, capsys):
    os.environ.update(OPENAI_BASE_URL=server.url, OPENAI_API_KEY="unset")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr("measuring.RESULTS", Path("results"))
    choose = server.roles["generator"]
    server.roles["generator"] = lambda call: (
        re.sub("(?i)book-travel", "none", choose(call)).lower().replace("expenses", "travel")
    )
    models = "--model", "openai-chat:large", "--target-model", "openai-chat:tiny-1b"
    monkeypatch.setattr(sys, "argv", ["triggers.py", "expenses-triggers.csv", *models])
    counts = []
    for _ in range(2):
        runpy.run_path(str(ROOT / "benchmarks/triggers.py"), run_name="__main__")
        assert re.findall(r"all: (\d+) of 10", capsys.readouterr().out) == ["5", "10"]
        counts.append(len(server.calls))
    assert counts[0] == counts[1]


def test_a_program_that_does_not_ask_for_the_files_says_that_they_were_not_read(cli):
    scoring = "improve-skill", "--eval-only", "--json", "--target"
    cli(*scoring, "skills/book-travel", "--save-program", "saved.yaml")
    result = cli(*scoring, SKILL, "--program", "saved.yaml").json
    assert result["sources"] == []
    assert f"{POLICY} was not read: the program lacks `agrees_with_files`." in result["notes"]


@pytest.mark.parametrize(
    ("sentence", "found"),
    [("A meal may cost up to 40 euros.", 1), ("Wait 14 days for the payment.", 0)],
)
def test_with_a_small_judge_code_finds_a_figure_that_a_file_contradicts(cli, sentence, found):
    SKILL.write_text(SKILL.read_text().replace("A meal may cost up to 40 euros.", sentence))
    ran = cli("improve-skill", "--target", SKILL, "--eval-only", "--json", "--profile", "small")
    claims = ran.json["verdicts"][-1]["claims"]
    assert sum(claim["status"] != "undecided" for claim in claims) == found
    assert sum("contradicts the skill" in note for note in ran.json["notes"]) == found
