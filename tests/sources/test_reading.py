import json

import pytest
from records import PATIENT, bundle, condition

ASK = ("Write a referral", "--candidates", 1, "--cycles", 1)
RECORD = json.dumps(bundle(PATIENT, condition("c", "Gout")))


def test_the_writer_and_the_judge_get_every_source_and_no_raw_fhir(cli, server, site, tmp_path):
    (tmp_path / "record.json").write_text(RECORD)
    site.pages["/rules"] = b"Refer within 14 days."
    ran = cli(*ASK, "--source", "record.json", "--source", f"{site.url}/rules")
    for role in ("generator", "judge"):
        prompt = server.of(role)[0].prompt
        assert [said in prompt for said in ("- Gout", "14 days", "resourceType")] == [1, 1, 0]
    assert ("record.json: Left out:" in ran.err, len(site.requests)) == (True, 1)


def test_a_source_that_cannot_be_read_costs_nothing(cli, server, site):
    ran = cli(*ASK, "--source", f"{site.url}/gone")
    assert (ran.code, "answered 404" in ran.err, server.calls) == (2, True, [])


@pytest.mark.parametrize("url", ["me:hunter2@{}", "{}?apiKey=hunter2", "{}?X-Signature=hunter2"])
def test_a_url_with_a_credential_is_refused_and_not_kept(cli, site, url):
    ran = cli(*ASK, "--source", "http://" + url.format(site.url.removeprefix("http://")))
    assert (ran.code, "holds a password or a key" in ran.err, site.requests) == (2, True, [])
    assert ("hunter2" in ran.err, cli("runs", "list", "--json").json) == (False, [])


def test_a_url_or_a_record_given_as_the_input_is_pointed_to_the_right_flag(cli, site, tmp_path):
    ran = cli(*ASK, "-i", site.url)
    assert (ran.code, "with --source" in ran.err, site.requests) == (2, True, [])
    (tmp_path / "record.json").write_text(RECORD)
    assert "With --source it is summarised" in cli(*ASK, "-i", "record.json", "--dry-run").err
