import os
from datetime import date

import pytest
from records import PATIENT, bundle, condition, medicine, outcome, resource, result
from website import Page, die, flood, hang, redirect

from context_agent import InputError
from context_agent._support.errors import ConnectionFault
from context_agent.sources import web
from context_agent.sources.fhir import client
from context_agent.sources.fhir.client import CHART, FhirClient
from context_agent.sources.reading import read_source

TOKEN = "synthetic." + "0123456789" * 40


@pytest.fixture(autouse=True)
def pages(site):
    os.environ.update(CONTEXT_AGENT_FHIR_URL=f"{site.url}/r4/", CONTEXT_AGENT_FHIR_TOKEN=TOKEN)
    site.pages["/r4/Patient/p"] = PATIENT
    site.pages |= {f"/r4/{kind}": bundle() for kind in CHART}
    return site.pages


async def text_of(query):
    return (await read_source(f"fhir:{query}")).text


async def test_a_search_follows_each_link_as_it_is_with_the_token(site, pages):
    pages["/r4/Observation"] = bundle(result("a", 1), next=f"{site.url}/r4?page=a%2Fb")
    pages["/r4?page=a%2Fb"] = bundle(next="/r4/moved")
    pages["/r4/moved"] = redirect("/r4/last")
    pages["/r4/last"] = bundle(result("a", 1), result("b", 2), outcome("slow", "warning"))
    assert [each["id"] for each in await FhirClient.from_environment().search("Observation")] == [
        *"ab"
    ]
    assert [r.headers["Authorization"] for r in site.requests] == [f"Bearer {TOKEN}"] * 4
    assert "The server warned: slow." in await text_of("Observation")


async def test_a_query_arrives_as_it_was_meant(site):
    assert "none found" in await text_of("Observation?code=a|b#c&date=ge2024-01-01T00:00:00+02:00")
    assert site.requests[0].path.endswith("code=a%7Cb%23c&date=ge2024-01-01T00:00:00%2B02:00")


@pytest.mark.parametrize("query", ["Patient/p", "/Patient/p/$everything"])
async def test_a_record_comes_by_everything_over_its_pages(pages, query):
    pages["/r4/Patient/p/$everything"] = bundle(PATIENT, next="/r4/more")
    pages["/r4/more"] = bundle(condition("c", "Gout"))
    text = await text_of(query)
    assert f"read on {date.today()}" in text
    assert "- Gout; undated [c]\n\nCurrent medicines: no entries on the server" in text


@pytest.mark.parametrize(
    "everything",
    [Page(status=404), Page(status=501), bundle(PATIENT), bundle(result("a", 1), total=9)],
)
async def test_without_the_whole_of_everything_each_type_is_searched(pages, everything):
    pages["/r4/Patient/p/$everything"] = everything
    pages["/r4/Condition"] = bundle(condition("c", "Gout"))
    text = await text_of("Patient/p")
    assert ("- Gout" in text, "Only these types were searched" in text) == (True, True)


async def test_a_type_that_may_not_be_read_is_unknown_and_not_empty(pages):
    pages["/r4/AllergyIntolerance"] = Page(status=403)
    pages["/r4/Observation"] = bundle(result("a", 1), total=2)
    text = await text_of("Patient/p")
    assert text.startswith("INCOMPLETE: The AllergyIntolerance search answered 403.")
    assert "Allergies: NOT READ, so unknown" in text
    assert "each test: NOT READ IN FULL" in text
    assert "Current medicines: no entries on the server" in text


async def test_another_patients_entries_stay_out_of_a_record(pages):
    pages["/r4/Condition"] = bundle(condition("c", "Gout", subject={"reference": "Patient/q"}))
    text = await text_of("Patient/p")
    assert ("Gout" in text, "Left out: 1 Condition" in text) == (False, True)


async def test_a_medicines_name_is_fetched_from_this_server_only(pages, other_site):
    near, far = ({"reference": f"{base}Medication/1"} for base in ("", f"{other_site.url}/x/"))
    far["reference"] += "0"
    pages["/r4/MedicationRequest"] = bundle(
        medicine("a", "", medicationReference=near), medicine("b", "", medicationReference=far)
    )
    pages["/r4/Medication/1"] = {
        "resourceType": "Medication",
        "id": "1",
        "code": {"text": "Insulin"},
    }
    text = await text_of("Patient/p")
    assert ("- Insulin" in text, "name was not read" in text, other_site.requests) == (
        True,
        True,
        [],
    )


async def test_the_token_follows_no_link_to_another_server(pages, other_site):
    pages["/r4/Observation"] = bundle(result("a", 1), next=f"{other_site.url}/r4/Observation")
    assert (await text_of("Observation")).startswith("INCOMPLETE: The next page is on another")
    with pytest.raises(ConnectionFault, match="incomplete"):
        await FhirClient.from_environment().search("Observation")
    assert other_site.requests == []


async def test_the_token_follows_no_redirect_to_another_server(pages, other_site):
    pages["/r4/Observation"] = bundle(next="/r4/2")
    pages["/r4/2"] = redirect(f"{other_site.url}/r4/2")
    with pytest.raises(InputError, match="which is not followed"):
        await text_of("Observation")
    assert other_site.requests == []


async def test_a_url_source_gets_no_token(site):
    assert "Synthetic Müller" in (await read_source(f"{site.url}/r4/Patient/p")).text
    assert "Authorization" not in site.requests[0].headers


async def test_a_token_that_the_server_repeats_is_hidden(site, pages):
    del os.environ["CONTEXT_AGENT_FHIR_TOKEN"]
    fhir = FhirClient(f"{site.url}/r4", f"Bearer other.{TOKEN}")
    pages["/r4/Observation"] = Page(outcome(f"other.{TOKEN} has expired"), 401)
    with pytest.raises(ConnectionFault, match=r"401 \(\[key\] has expired\). Set CONTEXT_AGENT"):
        await fhir.search("Observation")


async def test_pages_that_loop_or_never_end_are_left(site, pages, monkeypatch):
    pages["/r4/Condition"] = bundle(next="/r4/Condition")
    assert "go round in a loop" in await text_of("Condition")
    monkeypatch.setattr(client, "MAX_PAGES", 3)
    pages["/r4/Flag"] = lambda request: Page(bundle(next=f"?n={len(site.requests)}"))(request)
    assert "The limit is 3 pages" in await text_of("Flag")


async def test_a_search_reads_no_more_pages_than_it_can_list(site, pages):
    pages["/r4/Flag"] = bundle(*(resource("Flag", str(n)) for n in range(200)), next="/r4/2")
    assert (await text_of("Flag")).startswith("INCOMPLETE: The limit is 200 resources")
    assert len(site.requests) == 1


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (die, "Cannot reach"),
        (flood, "sends more than 20 MB"),
        (b"<html>Sign in</html>", "not in FHIR's JSON. Check CONTEXT_AGENT_FHIR_URL"),
        (Page(outcome("Unknown parameter"), 400), r"400 \(Unknown parameter\)"),
        (Page(status=503), "503. Try again later"),
    ],
)
async def test_a_failing_server_costs_one_clear_error(pages, page, said):
    pages["/r4/Observation"] = page
    with pytest.raises(InputError, match=said):
        await text_of("Observation")


@pytest.mark.parametrize("module", [web, client])
async def test_a_server_that_hangs_is_left(pages, monkeypatch, module):
    monkeypatch.setattr(module, "MAX_SECONDS", 0.1)
    pages["/r4/Patient/p/$everything"] = hang
    with pytest.raises(InputError, match=r"within 0\.1 s"):
        await text_of("Patient/p")


@pytest.mark.parametrize("query", ["", "patient 12", "Patient/..", "Patient/p/$purge", "../admin"])
async def test_what_is_no_read_or_search_is_never_sent(site, query):
    with pytest.raises(InputError, match="is not a FHIR query"):
        await text_of(query)
    assert site.requests == []


@pytest.mark.parametrize(
    ("variable", "value"), [("URL", ""), ("URL", "fhir/r4"), ("TOKEN", "two\nlines")]
)
async def test_a_bad_setting_is_named(variable, value):
    os.environ[f"CONTEXT_AGENT_FHIR_{variable}"] = value
    with pytest.raises(InputError, match=f"CONTEXT_AGENT_FHIR_{variable}"):
        await text_of("Patient/p")
