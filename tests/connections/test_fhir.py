import os
from pathlib import Path

import pytest
from records import PATIENT, bundle, condition, outcome
from scripted import looks_up
from website import Page, Website, die

TOKEN = "a-synthetic-token"
ASK = ("Write a referral", "--connection", "fhir", "--candidates", 1, "--cycles", 1)


@pytest.fixture
def site(cli):
    with Website() as site:
        os.environ.update(CONTEXT_AGENT_FHIR_URL=site.url, CONTEXT_AGENT_FHIR_TOKEN=TOKEN)
        yield site


def test_it_is_listed_without_a_request(cli, site):
    assert "fhir" in cli("--list-connections").out
    assert site.requests == []


@pytest.mark.parametrize("url", ["", "not an address"])
def test_without_a_server_the_variable_is_named(cli, server, url):
    os.environ["CONTEXT_AGENT_FHIR_URL"] = url
    ran = cli(*ASK)
    assert (ran.code, "CONTEXT_AGENT_FHIR_URL" in ran.err, server.calls) == (2, True, [])


def test_the_judge_sees_the_record_and_nobody_sees_the_token(cli, server, site):
    site.pages["/Patient/p"] = PATIENT
    site.pages["/Patient/p/$everything"] = bundle(condition("c", "Gout"))
    server.roles["generator"] = looks_up("patient_record", patient_id="Patient/p")
    ran = cli(*ASK, "--report", "r.md")
    assert "- Gout; undated [c]" in server.of("judge")[-1].tag("tool-result")
    assert TOKEN not in ran.err + Path("r.md").read_text() + repr(server.calls)


def test_a_refused_query_is_told_to_the_model(cli, server, site):
    site.pages["/Patient"] = Page(outcome("Unknown parameter nom"), 400)
    server.roles["generator"] = looks_up("search", query="Patient?nom=Lee")
    assert cli(*ASK).code in (0, 1)
    assert "Unknown parameter nom" in server.of("generator")[-1].tool_results[0]


def test_a_server_that_dies_pauses_the_run_until_it_is_back(cli, server, site):
    site.pages["/Patient"] = die
    server.roles["generator"] = looks_up("search", query="Patient")
    stopped = cli(*ASK)
    assert (stopped.code, stopped.err.count("Cannot reach")) == (3, 1)
    site.pages["/Patient"] = bundle(PATIENT)
    cli("runs", "resume", stopped.run_id)
    assert "Synthetic Müller" in server.of("judge")[-1].tag("tool-result")
