"""Against a FHIR search that we did not write: Medplum's router, installed by npm."""

import os
import shutil
import subprocess
from pathlib import Path

import httpx2
import pytest
from records import PATIENT, condition, medicine, result
from scripted import looks_up

from context_agent import InputError
from context_agent.sources.fhir.client import FhirClient
from context_agent.sources.reading import read_source

pytestmark = pytest.mark.server
TOKEN = "a-synthetic-token"
RESOURCES = [
    PATIENT,
    PATIENT | {"id": "q", "name": [{"family": "Other"}]},
    condition("c1", "Type 2 diabetes"),
    condition("c2", "Gout", subject={"reference": "Patient/q"}),
    {"resourceType": "Medication", "id": "m", "code": {"text": "Metformin"}},
    medicine("r", "", medicationReference={"reference": "Medication/m"}),
    *(result(f"o{n}", n, f"{1960 + n}-01-01T12:00:00Z") for n in range(60)),
]


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.fail("These tests need Node 20.19 or later, and npm.")
    folder = tmp_path_factory.mktemp("router")
    script = shutil.copy(Path(__file__).with_name("router.mjs"), folder)
    install = "npm install --no-package-lock --no-audit --no-fund --ignore-scripts --prefix ."
    subprocess.run([*install.split(), "@medplum/fhir-router@4.5.2"], cwd=folder, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", script, TOKEN], **pipes) as node:
        url = node.stdout.readline().strip()
        with httpx2.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False) as http:
            for each in RESOURCES:
                http.put(f"{url}/{each['resourceType']}/{each['id']}", json=each).raise_for_status()
        yield url


@pytest.fixture(autouse=True)
def configured(router, own_environment):
    os.environ.update(CONTEXT_AGENT_FHIR_URL=router, CONTEXT_AGENT_FHIR_TOKEN=TOKEN)


async def test_a_record_is_read_type_by_type_over_several_pages():
    text = (await read_source("fhir:Patient/p")).text
    for said in ("- Type 2 diabetes", "- Metformin", "59 % (before: 58, 57, 56) [o59]"):
        assert said in text
    assert "Left out: 56 earlier results" in text
    assert ("Gout" in text, "INCOMPLETE" in text) == (False, False)


async def test_a_search_is_filtered_sorted_and_paged():
    query = "Observation?patient=Patient/p&date=ge1970-01-01T13:00:00+02:00&_sort=-date&_count=7"
    found = await FhirClient.from_environment().search(query)
    assert [each["id"] for each in found] == [f"o{n}" for n in range(59, 9, -1)]


async def test_an_unknown_patient_and_a_wrong_token_are_named():
    with pytest.raises(InputError, match=r"Patient/nobody answered 404 \(Not found\)"):
        await read_source("fhir:Patient/nobody")
    os.environ["CONTEXT_AGENT_FHIR_TOKEN"] = "another-token"
    with pytest.raises(InputError, match=r"401 .* Set CONTEXT_AGENT_FHIR_TOKEN"):
        await read_source("fhir:Patient/p")


def test_the_command_relies_on_a_source_and_on_the_connection(cli, server):
    server.roles["generator"] = looks_up("search", query="Condition?patient=Patient/q")
    cli("Write a referral", "--source", "fhir:Patient/p", "--connection", "fhir")
    judged = server.of("judge")[-1]
    assert "Type 2 diabetes" in judged.tag("source")
    assert "Gout" in judged.tag("tool-result")
