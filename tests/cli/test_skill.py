import json
import os
import re
import shutil
from pathlib import Path

import pytest
import skills_ref
from scripted import judge

SKILL = """\
---
name: deploy
description: Deploys the app. Use when asked to ship a release.
license: MIT
---
# Deploy

Never deploy on a Friday without approval.

Tell {owner} and wait 30 seconds.

```sh
make ship
```
"""
EXAMPLE = "Example: ship v2."
BETTER = f"{SKILL}\n{EXAMPLE}\n"


def saved(text=SKILL, folder="skills/deploy"):
    (path := Path(folder, "SKILL.md")).parent.mkdir(parents=True)
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def improve(cli, server):
    """Its judge passes anything but a missing example, so only code can stop a loss."""

    def lenient(call):
        verdicts = json.loads(judge(call))
        if EXAMPLE not in call.tag("text"):
            verdicts["has_example"] = {"reason": "no example", "verdict": "FAIL"}
        return json.dumps(verdicts)

    server.roles |= {
        "judge": lenient,
        "generator": lambda call: f"{call.tag('draft')}\n\n{EXAMPLE}",
    }
    return lambda *more: cli("improve-skill", "--candidates", 1, "--target", *more)


def test_the_new_text_goes_to_standard_output_and_the_diff_beside_it(improve):
    ran = improve(path := saved())
    assert (ran.code, ran.out, path.read_text()) == (0, BETTER, SKILL)
    assert f"+{EXAMPLE}" in ran.err


@pytest.mark.parametrize(
    "lost",
    [
        "Never deploy on a Friday without approval.",
        "Never ",
        "```sh\nmake ship\n```",
        "{owner}",
        "30",
        "license: MIT\n",
    ],
)
def test_a_gain_that_loses_something_is_not_taken(improve, server, lost):
    server.says("generator", BETTER.replace(lost, ""))
    ran = improve(saved().parent)
    assert (ran.code, ran.out) == (1, SKILL)


def test_what_the_user_asks_to_change_is_exempt_and_listed(improve, server):
    server.says("generator", BETTER.replace("30", "60"))
    ran = improve(saved(), "Change the wait from 30 to 60 seconds")
    assert (ran.code, "wait 60 seconds" in ran.out) == (0, True)
    assert "Exempt from keeping, as requested: numbers: 30" in ran.err


def test_a_fault_that_no_edit_can_mend_is_reported_and_not_chased(improve, server):
    ran = improve(saved(SKILL + "See [the guide](guide.md).\n"), "--json")
    assert (ran.code, ran.json["stop_reason"], len(server.of("generator"))) == (1, "unmendable", 1)
    assert EXAMPLE in ran.json["best_output"]
    assert "guide.md" in ran.err


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SKILL.replace("\n", "\r\n"),
        SKILL.replace("Deploys the app.", "Deploys: the app."),
        SKILL.partition("MIT\n---\n")[2],
    ],
    ids=["windows", "colon", "no frontmatter"],
)
def test_a_skill_is_read_leniently_and_written_strictly(improve, text):
    path = saved(text)
    assert improve(path, "--in-place").code == 0
    written = path.read_bytes().decode()
    assert (EXAMPLE in written, "\r\n" in written) == (True, "\r\n" in text)
    assert skills_ref.validate(path.parent) == []


def test_a_saved_program_replaces_the_rubric_and_needs_no_consent(improve, server):
    improve(path := saved(), "--save-program", "p.yaml", "--eval-only")
    Path("p.yaml").write_text(Path("p.yaml").read_text().replace("name: no_padding", "name: terse"))
    assert "terse" in improve(path, "--program", "p.yaml").err


def test_a_folder_of_skills_gives_a_table_shares_a_budget_and_resumes(improve, cli, server):
    for name in ("deploy", "ship"):
        saved(SKILL.replace("name: deploy", f"name: {name}"), f"skills/{name}")
    saved("\0", "skills/broken")
    first = improve("skills", "--in-place", "--max-calls", 4)
    assert (first.code, len(server.calls)) == (3, 4)
    ran = cli(*first.err.partition("Resume it with: context-agent ")[2].split())
    assert (ran.code, len(server.calls)) == (2, 6)
    assert [line.split()[:3] for line in ran.out.splitlines()[1:3]] == [
        ["deploy", "21/22", "22/22"],
        ["ship", "21/22", "22/22"],
    ]
    assert ran.out.splitlines()[3].startswith("broken")
    assert EXAMPLE in Path("skills/ship/SKILL.md").read_text()
    cli("runs", "delete", first.run_id[:6])
    assert cli("runs", "list", "--json").json == []


@pytest.mark.parametrize("helps", [True, False])
def test_tasks_compare_the_three_and_a_worse_skill_is_not_written(improve, server, helps):
    def answer_or_write(call):
        if not call.tag("question"):
            assert "SECRET" not in call.system + call.prompt
            return BETTER
        knows = "make ship" in call.system and (EXAMPLE in call.system) == helps
        return "yes" if knows else "no"

    server.roles["generator"] = answer_or_write
    Path("t.csv").write_text("question,answer\n" + "".join(f"SECRET {n}?,yes\n" for n in range(5)))
    ran = improve(path := saved(), "--tasks", "t.csv", "--in-place", "--json")
    scores = [ran.json["tasks"][arm]["correct"] for arm in ("no_skill", "old", "new")]
    assert (scores, ran.code, path.read_text()) == (
        ([0, 0, 5], 0, BETTER) if helps else ([0, 5, 0], 1, SKILL)
    )
    assert "5 of 5 right (100%); 95% interval 57% to 100%" in ran.err
    assert f"scores {'higher' if helps else 'lower'}" in ran.err
    assert ran.json["usage"]["calls"] == len(server.calls)


def test_the_rows_score_stands_beside_the_criteria_and_comes_from_the_target(improve, server):
    server.roles["generator"] = lambda call: "yes" if call.tag("question") else BETTER
    Path("t.csv").write_text("question,answer\nShip?,yes\nWait?,no\n")
    ran = improve(saved(), "--tasks", "t.csv", "--target-model", "pupil", "--report", "r.md")
    assert "pass as a text; on the rows, 1 of 2 right (50%)." in ran.err
    assert "passed; on the rows, 1 of 2 right" in Path("r.md").read_text()
    rows = [call for call in server.calls if call.tag("question")]
    assert rows == [call for call in server.calls if call.body["model"] == "pupil"]
    assert not any("JSON" in call.system for call in rows)


def test_a_target_with_no_tasks_is_refused(improve):
    assert "--target-model needs --tasks" in improve(saved(), "--target-model", "pupil").err


def test_tasks_say_when_the_skill_is_unchanged(improve, server):
    server.roles["generator"] = lambda call: "yes" if call.tag("question") else SKILL
    Path("t.csv").write_text("question,answer\nShip?,yes\n")
    assert "nothing to compare" in improve(saved(), "--tasks", "t.csv").err


REAL = sorted(Path(os.environ.get("CONTEXT_AGENT_TEST_SKILLS", "absent")).glob("*/SKILL.md"))


@pytest.mark.skipif(not REAL, reason="CONTEXT_AGENT_TEST_SKILLS names no folder of skills")
@pytest.mark.parametrize("original", REAL, ids=lambda path: path.parent.name)
def test_real_skills_lose_nothing_to_a_model_that_tries(improve, server, original):
    shutil.copytree(original.parent, folder := Path(original.parent.name))
    text, was_valid = original.read_text(), skills_ref.validate(folder) == []
    body = text.split("\n---\n", 1)[1]
    patterns = (
        r"(?im)^[^#`|\n]*\b(?:never|must|always)\b [^`\n]{15,}$",
        r"(?ms)^```\w+\n.*?^```$",
        r"\{\w+\}|<[a-z-]+>",
    )
    targets = [found[0] for pattern in patterns if (found := re.search(pattern, body))]
    replies = [text.replace(target, "") + EXAMPLE for target in targets]
    server.says("generator", *replies, text + EXAMPLE)
    for _ in replies:
        assert improve(folder, "--cycles", 1, "--mode", "rewrite").out.strip() == text.strip()
    Path(folder, "SKILL.md").chmod(0o644)
    folder.chmod(0o755)
    improve(folder, "--cycles", 1, "--mode", "rewrite", "--in-place")
    assert Path(folder, "SKILL.md").read_text().strip() == text + EXAMPLE
    assert not was_valid or skills_ref.validate(folder) == []


def test_a_skill_that_only_code_repaired_is_not_called_unchanged(improve):
    broken = BETTER.replace("Deploys the app.", "Deploys #1.")
    ran = improve(saved(broken), "--json")
    assert (ran.code, ran.json["unchanged"], ran.json["draft"]) == (0, False, broken)
    assert "unchanged" not in ran.err
    assert "Code first repaired" in ran.err


def test_a_skill_inside_another_is_named_as_left_out(improve):
    path = saved()
    saved(folder="skills/deploy/canary")
    assert "canary/SKILL.md" in improve(path.parent, "--eval-only").err
    assert "deploy/canary/SKILL.md" in improve("skills", "--eval-only").err
    assert "Left out" not in improve(path, "--eval-only").err


def test_rows_in_error_show_no_gain(improve, server):
    def answer_or_write(call):
        return ("yes" if EXAMPLE in call.system else "") if call.tag("question") else BETTER

    server.roles["generator"] = answer_or_write
    Path("t.csv").write_text("question,answer\n" + "".join(f"Q{n}?,yes\n" for n in range(8)))
    ran = improve(path := saved(), "--tasks", "t.csv", "--in-place")
    assert (ran.code, path.read_text()) == (3, SKILL)
    assert "cannot be compared" in ran.err
    assert "scores higher" not in ran.err
