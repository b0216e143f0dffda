"""The page answers its own browser tab, and Gradio's routes for files are shut."""

import httpx2
import pytest

from context_agent.ui.request_filter import EVENTS

pytestmark = pytest.mark.browser  # It needs none, but loads Gradio as those tests do.


@pytest.fixture
def client(serve):
    address = serve()
    with httpx2.Client(
        base_url=address, headers={"origin": address}, timeout=60, trust_env=False
    ) as client:
        yield client


def test_no_request_reaches_a_file_or_another_server(client, server, tmp_path):
    (private := tmp_path / "private.txt").write_text("Only the server knows this.")
    for path in (
        f"/gradio_api/file={private}",
        f"/gradio_api/proxy={server.url}",
        f"/static/{'%2e%2e/' * 12}{private}",
        "/gradio_api/queue/data?session_hash=a",
        "/?deep_link=a",
    ):
        assert client.get(path).status_code == 404, path
    assert client.post("/gradio_api/upload", files={"files": b"a"}).status_code == 404
    for path in (str(private), server.url):
        file = {"path": path, "meta": {"_type": "gradio.FileData"}}
        assert client.post(EVENTS, json={"fn_index": 1, "data": [[file]]}).status_code == 400


def test_another_site_cannot_use_the_page(client):
    page = client.get("/")
    assert '"analytics_enabled":false' in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert client.post(EVENTS, json={}, headers={"origin": "https://a.example"}).status_code == 403
    del client.headers["origin"]
    assert client.post(EVENTS, json={}).status_code == 403
    assert client.get("/", headers={"host": "a.example"}).status_code == 403
