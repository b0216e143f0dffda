"""The page that `context-agent-ui` serves still has the first release's routes."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

pytestmark = pytest.mark.browser  # It needs none, but loads Gradio as those tests do.


@contextmanager
def page(*flags):
    command = [Path(sys.executable).with_name("context-agent-ui"), "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = (re.search(r"page is at (http://[\d.]+:\d+)", line) for line in process.stderr)
            address = next(filter(None, said))[1]
            options = {"headers": {"origin": address}, "timeout": 60, "trust_env": False}
            with httpx2.Client(base_url=address, **options) as client:
                yield client
        finally:
            process.kill()


def test_the_page_serves_the_releases_runs_and_playbook(recorded):
    job, prepared = recorded["jobs"]["page_paused"], recorded["jobs"]["page_prepared"]
    holds = {
        "/": "context-agent",
        "/page.css": "{",
        "/favicon.ico": "<svg",
        f"/panel/{prepared['id']}": "It mentions plums",
        f"/panel/{job['id']}": "apples",
        f"/download/run/{job['id']}/result": job["shown"]["best_output"],
        f"/download/run/{job['id']}/program": "It mentions plums",
        f"/download/run/{job['id']}/report": "<html",
        "/download/playbook/json?name=shop": "The code for figs is FX.",
        "/download/playbook/text?name=shop": "The code for figs is FX.",
        "/download/playbook/skill?name=shop": "shop/SKILL.md",
    }
    with page() as client:
        for path, text in holds.items():
            response = client.get(path)
            assert (response.status_code, text in response.text) == (200, True), path


def test_the_routes_of_sign_in_are_there(recorded, server):
    """The scripted server is no provider, so nobody gets in. An unknown route would be a 404."""
    with page("--issuer", server.url, "--client-id", "page", "--allow", "@example.org") as client:
        assert client.get("/sign-up").status_code == 404
        for method, path in [("GET", "/sign-in"), ("GET", "/signed-in"), ("POST", "/sign-out")]:
            assert client.request(method, path).status_code not in (401, 404, 405), path
