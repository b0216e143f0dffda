"""The example that polls. Each call of `poll` is a restart: only the folder is remembered."""

import asyncio
import json
import os
import re
import runpy
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from conftest import Ran
from filelock import FileLock
from scripted import Fault

MONITOR = Path(__file__).parents[2] / "examples" / "fhir_wearable_monitor.py"
PATIENT = "fhir:Patient/p1"


class Ward(HTTPServer):
    """A FHIR server that knows only the search by `_lastUpdated`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Search)
        self.readings, self.status = {}, 200

    def receive(self, id, rate, *, measured="2026-11-17T02:00:00Z", minutes_ago=0, **fields):
        stamp = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        self.readings[id] = {
            "resourceType": "Observation",
            "id": id,
            "meta": {"lastUpdated": stamp.isoformat()},
            "status": "final",
            "code": {"coding": [{"system": "http://loinc.org", "code": "8867-4"}]},
            "subject": {"reference": "Patient/p1"},
            "effectiveDateTime": measured,
            "valueQuantity": {"value": rate},
        } | fields


class Search(BaseHTTPRequestHandler):
    def do_GET(self):
        [since] = parse_qs(urlsplit(self.path).query)["_lastUpdated"]
        entries = [
            {"resource": reading}
            for reading in self.server.readings.values()
            if reading["meta"]["lastUpdated"] >= since.removeprefix("ge").removesuffix("Z")
        ]
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"resourceType": "Bundle", "entry": entries}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def ward():
    with Ward() as ward:
        threading.Thread(target=ward.serve_forever, args=(0.01,), daemon=True).start()
        os.environ["CONTEXT_AGENT_FHIR_URL"] = f"http://127.0.0.1:{ward.server_port}"
        yield ward
        ward.shutdown()


@pytest.fixture
def poll(server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(MONITOR.parent)
    os.environ.update(CONTEXT_AGENT_MODEL="scripted", CONTEXT_AGENT_BASE_URL=server.url)
    server.says("generator", "The pulse is steady.")

    def run(*arguments, once=True):
        flags = ["--candidates", "1", *["--once"] * once]
        monkeypatch.setattr(sys, "argv", ["monitor", *arguments, *flags])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(MONITOR), run_name="__main__")
        return Ran(stop.value.code, *capsys.readouterr())

    return run


def noted():
    """The ids of the readings in each note."""
    notes = sorted(Path("wearable-notes").glob("*.md"))
    return [re.findall(r"\[(\w+)\]$", note.read_text(), re.MULTILINE) for note in notes]


def test_the_sample_gets_one_note_that_must_give_the_highest_rate(poll, server):
    server.says("generator", "The pulse is steady.", "The pulse rose to 142.")
    ran = poll()
    assert ran.code == 0, ran.err
    assert re.match("DRAFT.*qualified clinician.*rose to 142", ran.out, re.DOTALL)
    calls = len(server.calls)
    assert poll().out == ""
    assert (len(server.calls), len(noted())) == (calls, 1)


def test_late_and_corrected_readings_are_handled_and_none_twice(poll, ward):
    ward.receive("first", 60)
    poll(PATIENT)
    ward.receive("synced_late", 61, measured="2020-01-01T00:00:00Z")
    ward.receive("shown_late", 62, minutes_ago=30)
    poll(PATIENT)
    ward.receive("first", 160, status="entered-in-error")
    assert "no value (entered-in-error)" in poll(PATIENT).out
    poll(PATIENT)
    assert noted() == [["first"], ["synced_late", "shown_late"], ["first"]]


def test_a_backlog_is_cut_into_windows(poll, ward):
    for number in range(61):
        ward.receive(f"r{number}", 60)
    poll(PATIENT)
    assert [len(ids) for ids in noted()] == [60, 1]


def test_a_window_outlives_a_model_fault_and_repeats_no_finished_call(poll, ward, server):
    ward.receive("slow", 35)
    server.says("generator", "The pulse fell to 35.")
    server.intercept = lambda call: Fault(401) if call.role == "judge" else None
    ran = poll(PATIENT)
    assert (ran.code, noted()) == (3, [])
    assert ran.err.startswith("2026-11-17T02:00:00Z: 35 beats/min, OUT OF RANGE")
    server.intercept = lambda call: None
    ward.readings.clear()
    assert (poll(PATIENT).code, noted()) == (0, [["slow"]])
    assert len(server.of("generator")) == 1


def test_the_loop_goes_on_past_a_server_that_is_down(poll, ward, monkeypatch):
    ward.status = 503
    ward.receive("a", 60)
    steps = [lambda: setattr(ward, "status", 200), lambda: ward.receive("b", 70)]
    sleep = asyncio.sleep

    async def between_polls(seconds):
        if seconds != 900:
            return await sleep(seconds)
        if not steps:
            raise KeyboardInterrupt
        return steps.pop(0)()

    monkeypatch.setattr(asyncio, "sleep", between_polls)
    ran = poll(PATIENT, once=False)
    assert (ran.code, noted()) == (130, [["a"], ["b"]])
    assert "answered 503" in ran.err


def test_a_folder_has_one_patient_and_one_monitor(poll, ward):
    ward.receive("own", 60)
    assert poll(PATIENT).code == 0
    assert "Give another --folder" in poll("fhir:Patient/p2").err
    with FileLock("wearable-notes/lock"):
        assert "Another monitor" in poll(PATIENT).err
    ward.receive("stray", 60, subject={"reference": "Patient/p2"})
    assert "more than one patient" in poll(PATIENT).err
    assert noted() == [["own"]]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_the_line_that_is_not_json_is_named(poll, ending):
    Path("feed.ndjson").write_bytes(ending.join(["{}", "", "{"]).encode())
    assert "line 3 is not a whole JSON object" in poll("feed.ndjson").err


@pytest.mark.parametrize(
    "line", ["{", "[1]", '{"code": 5}', '{"code": {"coding": [{"code": "8867-4"}]}}']
)
def test_a_line_that_is_no_observation_is_refused_before_anything_is_kept(poll, line):
    Path("feed.ndjson").write_text(line)
    ran = poll("feed.ndjson")
    assert ran.code == 2
    assert "Cannot read Observations from feed.ndjson" in ran.err
    assert not list(Path("wearable-notes").glob("0*"))
