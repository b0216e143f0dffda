"""The examples that are a prompt and some checks, each with a right answer and wrong ones."""

import json
import os
import re
import runpy
import sys
from pathlib import Path

import pytest
from conftest import Ran
from scripted import Fault

from context_agent import InputError, Source, read_source
from context_agent.checks import Fhir

EXAMPLES = Path(__file__).parents[2] / "examples"


def sample(name):
    return (EXAMPLES / "sample_inputs" / name).read_text("utf-8")


HARDENED = (
    sample("deployment.yaml")
    .replace("      hostNetwork: true\n", "")
    .replace("privileged: true", "allowPrivilegeEscalation: false")
    .replace(
        "runAsUser: 0",
        "runAsNonRoot: true\n            capabilities: {drop: [ALL]}\n"
        "            seccompProfile: {type: RuntimeDefault}",
    )
    .replace("requests:", "limits:")
)
REVIEW = """\
Z-1 floor area: proposed 720 sq ft, at most 800 sq ft, COMPLIES.
Z-2 height: proposed 18 ft, at most 16 ft, FAILS.
Z-3 side: proposed 4 ft, at least 5 ft, FAILS.
Z-4 rear: proposed 12 ft, at least 10 ft, COMPLIES.
Z-5 coverage: proposed 37 percent, at most 40 percent, COMPLIES.
Z-6 distance to the house: NOT STATED.
Decision: RETURN"""
GAPS = """\
1. **HbA1c**: 2026-02-10 [obs2], OVERDUE
2. eGFR: 2026-02-10 [obs3], CURRENT
3. Urine albumin: 2024-09-03 [obs4], OVERDUE
4. Foot exam: NO RECORD
5. Eye exam: 2025-06-18 [pro1], CURRENT"""
CARE_PLAN = """{"resourceType": "CarePlan", "status": "draft", "intent": "proposal",
"subject": {"reference": "Patient/synthetic-1"},
"activity": [{"detail": {"status": "not-started", "description": "Repeat HbA1c"}}]}"""
CARDS = """{"cards": [{"summary": "Contraindicated with simvastatin", "indicator": "critical",
"source": {"label": "Interaction service"}, "selectionBehavior": "any",
"suggestions": [{"label": "Suspend simvastatin"}],
"overrideReasons": [{"code": "held", "system": "urn:example", "display": "Already held"}]}]}"""
ROTATION = """\
field,2027,2028,2029,2030
north,potato,onion,pea,cabbage
east,cabbage,tomato,onion,bean
south,pea,kale,potato,leek
west,onion,bean,broccoli,potato"""
RULES = """{"rules": [{"points": 1, "of": 1, "sigma": 3, "action": "Stop the filler"},
{"points": 4, "of": 5, "sigma": 1, "action": "Check the nozzle"}]}"""
SYNOPSIS = (
    sample("trial-synopsis.md").replace("60 participants", "136 participants")
    + "\n## Safety\nTO CONFIRM\n\n## Consent\nWritten."
)
RIGHT = {
    "k8s_hardener": ("deployment.yaml", HARDENED),
    "permit_compliance_reviewer": ("permit-application.txt", REVIEW),
    "fhir_care_gaps": ("patient.json", GAPS),
    "fhir_a1c_optimizer": ("patient.json", CARE_PLAN),
    "healthcare_cds_optimizer": ("cds-alert.json", CARDS),
    "crop_rotation_optimizer": ("rotation.csv", ROTATION),
    "spc_rule_optimizer": ("fill-weights.csv", RULES),
    "trial_protocol_optimizer": ("trial-synopsis.md", SYNOPSIS),
}
NEEDS_NO_REVIEWER = ("k8s_hardener", "crop_rotation_optimizer", "spc_rule_optimizer")


@pytest.fixture(autouse=True)
def beside_the_runner(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


@pytest.fixture
def example(server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    os.environ.update(CONTEXT_AGENT_MODEL="scripted", CONTEXT_AGENT_BASE_URL=server.url)
    del os.environ["CONTEXT_AGENT_STORE"]
    plain = {"name": "plain", "pass_when": "It is plain", "fail_when": "It rambles", "must": "be"}
    server.says("bootstrap", json.dumps({"criteria": [plain]}))

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--candidates", "1", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return Ran(stop.value.code, *capsys.readouterr())

    return run


async def brief_of(name, given=None):
    source = await read_source(str(given or EXAMPLES / "sample_inputs" / RIGHT[name][0]))
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["brief"](source)


async def faults(name, text, given=None):
    """What the checks say, apart from the validator, which takes seconds to start."""
    criteria = [c for c in (await brief_of(name, given)).checks if c.name != "kubernetes_validate"]
    findings = [await criterion.check.run(text, "") for criterion in criteria]
    return " ".join(finding.reason for finding in findings if not finding.passed)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_passes_and_says_who_must_review_it(example, server, name):
    server.says("generator", RIGHT[name][1])
    ran = example(name)
    assert ran.code == 0, ran.err
    assert len(server.of("generator")) == 1
    if name in NEEDS_NO_REVIEWER:
        assert ran.out.strip() == RIGHT[name][1].strip()
    else:
        assert re.search("DRAFT from a language model.*A qualified", ran.out)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "fault"),
    [
        ("k8s_hardener", "2.4.1", "latest", "keep image"),
        ("k8s_hardener", "[ALL]", "[NET_RAW]", "container api needs securityContext.capab"),
        ("k8s_hardener", "      containers:", "      hostPID: true\n      containers:", "host"),
        ("permit_compliance_reviewer", "5 ft, FAILS", "5 ft, COMPLIES", "Z-3 must say FAILS"),
        ("permit_compliance_reviewer", "NOT STATED", "proposed 8 ft, COMPLIES", "has no 8"),
        ("permit_compliance_reviewer", "Z-4", "Z-9", "Z-4 needs a line"),
        ("permit_compliance_reviewer", "RETURN", "APPROVE", "Decision: RETURN"),
        ("fhir_care_gaps", "[obs2], OVERDUE", "[obs2], CURRENT", "HbA1c must say OVERDUE"),
        ("fhir_care_gaps", "NO RECORD", "CURRENT", "Foot exam must say NO RECORD"),
        ("fhir_care_gaps", "[obs3]", "[obs33]", "2026-02-10 [obs3]"),
        ("fhir_a1c_optimizer", '"proposal"', '"order"', "proposal"),
        ("fhir_a1c_optimizer", "synthetic-1", "other", "Patient/synthetic-1"),
        ("fhir_a1c_optimizer", '"description"', '"advice"', "advice"),
        ("healthcare_cds_optimizer", '"critical"', '"hard-stop"', "hard-stop"),
        ("healthcare_cds_optimizer", '"selectionBehavior": "any",', "", "selectionBehavior"),
        ("healthcare_cds_optimizer", "Contraindicated", "x" * 140, "summary"),
        ("crop_rotation_optimizer", "pea,cabbage", "pea,tomato", "nightshades in 2027 and 2030"),
        ("crop_rotation_optimizer", "leek", "carrot", "2030 has lost leek"),
        ("crop_rotation_optimizer", ",leek", "", "row 4 has 4 cells"),
        ("spc_rule_optimizer", '"points": 4', '"points": 1', "fires at stable sample 5"),
        ("spc_rule_optimizer", '"sigma": 1,', '"sigma": 2,', "no rule fires in the first 5"),
        ("spc_rule_optimizer", '"sigma": 3', '"sigma": 4', "1 point beyond 3 sigma"),
        ("trial_protocol_optimizer", "136", "135", "need 136 participants"),
        ("trial_protocol_optimizer", "90% power", "50% power", 'keep the words "90% power"'),
        ("trial_protocol_optimizer", "## Safety", "", "## Safety"),
    ],
)
async def test_code_names_the_fault_of_a_wrong_answer(name, right, wrong, fault):
    assert right in RIGHT[name][1]
    assert fault in await faults(name, RIGHT[name][1].replace(right, wrong))


@pytest.mark.parametrize("name", RIGHT)
async def test_an_answer_of_the_wrong_shape_fails_and_breaks_no_check(name):
    for text in ("Sorry.", "[1]", "{", '{"subject": 1, "rules": 2, "spec": {"containers": 3}}'):
        assert await faults(name, text)


async def test_the_label_keeps_json_valid():
    plan = (await brief_of("fhir_a1c_optimizer")).label(CARE_PLAN)
    assert (await Fhir(fhir="CarePlan").run(plan, "")).passed
    cards = (await brief_of("healthcare_cds_optimizer")).label(CARDS)
    assert not await faults("healthcare_cds_optimizer", cards)


def test_a_manifest_that_the_validator_refuses_does_not_replace_the_draft(example, server):
    server.says("generator", HARDENED.replace("replicas:", "replicaCount:"))
    ran = example("k8s_hardener", "--cycles", 1)
    assert (ran.code, ran.out) == (1, sample("deployment.yaml"))
    assert re.search("Cycle 1.*kubernetes_validate.*replicaCount", ran.err, re.DOTALL)
    assert re.search("FAIL +non_root .*container api needs", ran.err)


def test_the_writer_is_told_what_code_found(example, server):
    server.says("generator", REVIEW.replace("5 ft, FAILS", "5 ft, COMPLIES"), REVIEW)
    assert example("permit_compliance_reviewer").code == 0
    assert "Z-3 must say FAILS, since 4 is not at least 5" in server.of("generator")[1].prompt


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("2025-06-18", "2024-11-16", "Eye exam must give 2024-11-16"),
        ("2025-06-18", "2024-11-15", "Eye exam must say OVERDUE"),
        ('"completed"', '"not-done"', "Eye exam must say NO RECORD"),
    ],
)
async def test_care_counts_only_if_it_was_given_in_time(tmp_path, old, new, fault):
    (record := tmp_path / "patient.json").write_text(sample("patient.json").replace(old, new))
    found = await faults("fhir_care_gaps", GAPS, record)
    assert fault in found
    assert ("must say" in found) == ("must say" in fault)


@pytest.mark.parametrize(
    ("above", "point"), [("", ","), ("sep=;\n", "."), ("Line 2, May;;\n", ",")]
)
async def test_a_table_is_read_as_a_european_spreadsheet_saves_it(tmp_path, above, point):
    european = str.maketrans({",": ";", ".": point, "\n": ";\r\n"})
    text = above + sample("fill-weights.csv").title().translate(european) + ";;\r\n"
    (saved := tmp_path / "weights.csv").write_bytes(text.encode("utf-8-sig"))
    clean = await brief_of("spc_rule_optimizer")
    assert (await brief_of("spc_rule_optimizer", saved)).sources == clean.sources


async def test_a_number_that_may_be_a_thousand_times_greater_is_refused(tmp_path):
    text = sample("fill-weights.csv").replace(",", ";").replace("499.1", "1.234")
    (saved := tmp_path / "weights.csv").write_text(text)
    with pytest.raises(InputError, match=r"sample 2 has '1\.234', not a number such as 1,5"):
        await brief_of("spc_rule_optimizer", saved)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("k8s_hardener", "containers:", "boxes:", "no containers"),
        ("fhir_care_gaps", "Type 2 diabetes mellitus", "Prediabetes", "about diabetes"),
        ("fhir_a1c_optimizer", '"Patient"', '"Group"', "not one patient"),
        ("crop_rotation_optimizer", "leek", "teff", "'teff' is not one of"),
        ("spc_rule_optimizer", "499.1", "n/a", "sample 2 has 'n/a'"),
        ("spc_rule_optimizer", "shifted", "stable", "then shifted ones"),
        ("trial_protocol_optimizer", "90% power", "100% power", "No sample size follows"),
    ],
)
async def test_an_input_that_cannot_be_used_is_refused_with_the_cause(
    tmp_path, name, old, new, cause
):
    (given := tmp_path / RIGHT[name][0]).write_text(sample(given.name).replace(old, new))
    with pytest.raises(InputError, match=cause):
        await brief_of(name, given)


def test_a_sample_size_that_code_cannot_check_is_said_to_be_unchecked(capsys):
    brief = runpy.run_path(str(EXAMPLES / "trial_protocol_optimizer.py"))["brief"]
    checks = brief(
        Source(name="s.md", text=sample("trial-synopsis.md").replace("5 mm", "2,5 mm"))
    ).checks
    assert [criterion.name for criterion in checks] == ["every_section"]
    assert "not checked: code did not find the difference" in capsys.readouterr().err


def test_the_runner_takes_any_prompt_and_has_the_commands_exit_codes(example, server):
    os.environ["CONTEXT_AGENT_STORE"] = "runs.db"
    server.says("generator", "Rain.")
    ran = example("prompt_runner", "Write a note on rain")
    assert (ran.code, ran.out) == (0, "Rain.\n")
    ran = example("prompt_runner", "Write a note on rain", "absent.txt")
    assert ran.code == 2
    assert "absent.txt" in ran.err
    server.intercept = lambda call: Fault(401) if call.role == "generator" else None
    assert example("prompt_runner", "Write a note on rain").code == 3
