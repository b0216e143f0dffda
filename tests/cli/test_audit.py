import json
from pathlib import Path

import pytest

PROGRAM = """\
name: p
criteria:
  - {name: apples, pass_when: It mentions apples}
  - {name: nice, pass_when: It is nice}
  - {name: calm, pass_when: It is calm, must: be}
  - {name: short, check: {command: "false"}}
"""


@pytest.fixture
def audit(cli):
    Path("p.yaml").write_text(PROGRAM)
    return lambda *more, **streams: cli("audit", "--program", "p.yaml", *more, **streams)


@pytest.mark.parametrize(
    "table",
    [
        "Text;Apples;nice\napples;pass;\npears;PASS;\nrude;fail;no\n",
        "text,criterion,label\napples,apples,1\npears,apples,1\nrude,nice,0\nrude,apples,0\n",
    ],
)
def test_labelled_texts_give_false_passes_and_false_fails(audit, table):
    Path("cases.csv").write_text(table)
    ran = audit("--cases", "cases.csv")
    assert (ran.code, ran.out.splitlines()) == (
        1,
        [
            "apples: false passes 0 of 1, false fails 1 of 2 (line 3)",
            "nice: false passes 1 of 1 (line 4), false fails 0 of 0",
            "calm: no labelled texts",
        ],
    )


def test_a_criterion_that_passes_anything_is_flagged(audit):
    ran = audit("--input", "-", "--json", stdin=b"We sell apples, and then more apples, every day.")
    flags = {found["criterion"]: found["cannot_fail"] for found in ran.json["criteria"]}
    assert (ran.code, flags) == (1, {"apples": False, "nice": True, "calm": False})
    assert ran.json["criteria"][0]["probes"]["without its quotations"] == "FAIL"


def test_a_bad_label_is_named_by_its_line_before_anything_is_spent(audit, server):
    Path("cases.csv").write_text("text,apples\na,pass\nb,perhaps\n")
    ran = audit("--cases", "cases.csv")
    assert (ran.code, "line 3" in ran.err, server.calls) == (2, True, [])


def test_an_audit_keeps_to_its_budget_and_resumes(audit, cli, server):
    rows = [json.dumps({"text": f"apples {n}", "apples": True}) for n in range(3)]
    Path("cases.jsonl").write_text("\n".join(rows))
    ran = audit("--cases", "cases.jsonl", "--max-calls", 2)
    assert (ran.code, ran.out) == (3, "")
    assert (cli("runs", "resume", ran.run_id, "--max-calls", 3).code, len(server.calls)) == (0, 3)
