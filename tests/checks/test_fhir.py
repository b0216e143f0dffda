import json
import sys

import pytest
from pydantic import TypeAdapter, ValidationError
from records import PATIENT, bundle, condition, medicine, result

from context_agent import ContextProgram, Criterion
from context_agent.checks import Check, Fhir

A1C = result("a", 7.2)
ABSENT = {"extension": [{"url": "urn:why", "valueCode": "unknown"}]}


async def found(resource, kind="Resource"):
    text = resource if isinstance(resource, str) else json.dumps(resource)
    return await Fhir(fhir=kind).run(text, "")


def without(resource, field):
    return {name: value for name, value in resource.items() if name != field}


@pytest.mark.parametrize(
    "resource",
    [
        bundle(PATIENT, A1C, condition("c", "Gout"), medicine("m", "Metformin")),
        A1C | {"status": "entered-in-error", "effectiveDateTime": "2024"},
        A1C | {"effectiveDateTime": "2024-03-01T08:00:00.123+02:00", "contained": [PATIENT]},
        without(A1C, "status") | {"_status": ABSENT},
        PATIENT | {"name": [{"given": ["A", None], "_given": [None, ABSENT]}], "active": False},
        result("a", 0),
    ],
)
async def test_a_valid_resource_passes(resource):
    assert (await found(resource)).reason == "valid FHIR"


@pytest.mark.parametrize(
    ("resource", "said"),
    [
        (without(A1C, "status"), "Observation.status: is missing; add it as one of registered,"),
        (A1C | {"status": "done"}, 'entered-in-error, unknown, not "done"'),
        (A1C | {"code": "HbA1c"}, 'Observation.code: must be an object such as {"text": "..."}'),
        (A1C | {"category": {"text": "lab"}}, "Observation.category: must be a list"),
        (A1C | {"status": ["final"]}, "Observation.status: must not be a list"),
        (A1C | {"valueString": "7"}, "keep only one of valueQuantity, valueString"),
        (A1C | {"effective": "2024"}, "Observation.effective: rename it to one of effectiveDateT"),
        (A1C | {"notes": [{"text": "a"}]}, 'no such field; did you mean "note"?'),
        (A1C | {"note": []}, "Observation.note: is empty; remove it"),
        (A1C | {"issued": None}, "Observation.issued: is empty"),
        (A1C | {"id": "a b"}, "Observation.id: must be text of 1 to 64"),
        (result("a", "7.2"), "valueQuantity.value: must be a number, without quotes"),
        (result("a", True), "valueQuantity.value: must be a number"),
        (result("a", 7, "2024-03-01T08:00:00"), "with a time and zone"),
        (result("a", 7, "2024-02-30"), "effectiveDateTime: must be a date"),
        (medicine("m", ""), "medicationCodeableConcept: is missing"),
        (bundle(PATIENT | {"gender": "F"}), "Bundle.entry[0].resource.gender: must be one of male"),
        (bundle({"resourceType": "Careplan"}), 'did you mean "CarePlan"?'),
        (bundle({"id": "a"}), 'entry[0].resource: must be one JSON object with a "resourceType"'),
    ],
)
async def test_a_fault_is_named_with_its_place_and_its_repair(resource, said):
    finding = await found(resource)
    assert (finding.passed, finding.distance) == (False, 1)
    assert said in finding.reason


@pytest.mark.parametrize(
    ("text", "kind", "said"),
    [
        ("", "Resource", "cannot be parsed"),
        (f"```json\n{json.dumps(A1C)}\n```", "Resource", "remove the ``` lines"),
        ("[" * 100_000, "Resource", "nested"),
        ([A1C], "Resource", "one JSON object"),
        ({"resourceType": "Quantity"}, "Resource", "not a type of FHIR resource"),
        ({"resourceType": ["Patient"]}, "Resource", "not a type of FHIR resource"),
        (A1C, "CarePlan", '"resourceType": "CarePlan"'),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_what_is_not_the_resource_at_all_is_furthest_off(text, kind, said):
    finding = await found(text, kind)
    assert (finding.passed, finding.distance, said in finding.reason) == (False, 1000, True)


async def test_no_fault_hides_another_so_each_repair_comes_nearer():
    broken = without(A1C, "status") | {"code": "HbA1c", "valueString": "7"}
    steps = [broken, broken | {"code": A1C["code"]}, A1C | {"valueString": "7"}, A1C]
    assert [(await found(step)).distance for step in steps] == [3, 2, 1, 0]


async def test_the_loop_repairs_a_resource_from_the_reasons(agent, server):
    def write(call):
        is_told = "Observation.status: is missing" in call.prompt
        return json.dumps(A1C if is_told else without(A1C, "status"))

    server.roles["generator"] = write
    criteria = [Criterion(name="valid", check={"fhir": "Observation"})]
    done = await agent.run_program(ContextProgram(name="a1c", criteria=criteria, candidates=1))
    assert (json.loads(done.best_output), len(server.of("generator"))) == (A1C, 2)


@pytest.mark.parametrize(("name", "said"), [("careplan", "CarePlan"), (True, "Resource for any")])
def test_an_unknown_type_is_refused_before_the_run(name, said):
    with pytest.raises(ValidationError, match=said):
        TypeAdapter(Check).validate_python({"fhir": name})


def test_a_missing_extra_is_named_before_the_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "context_agent.checks.fhir_structure", None)
    with pytest.raises(ValidationError, match="needs the 'fhir' extra"):
        Fhir(fhir="Patient")
