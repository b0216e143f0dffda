import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from context_agent._support.errors import InputError, ModelFault
from context_agent.playbook import embedders
from context_agent.playbook.embedders import choose_embedder

KEY = "sk-made-up-for-this-test"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], request))
        usual = 200, vectors(*([len(text), 1.0] for text in request["input"]))
        status, reply = self.server.script.pop(0) if self.server.script else usual
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/html" if isinstance(reply, str) else "application/json"
        )
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def vectors(*rows):
    return {"model": "m", "data": [{"index": n, "embedding": row} for n, row in enumerate(rows)]}


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "CONTEXT_AGENT_LOCAL_ONLY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_with_no_name_the_choice_is_the_server_then_the_local_model_then_none(server, monkeypatch):
    monkeypatch.setattr(embedders, "find_spec", lambda _: True)
    assert choose_embedder(None, server.url, print).name.startswith("text-embedding-3-small at 127")
    assert choose_embedder(None, None, print).name == "local:Xenova/all-MiniLM-L6-v2"
    assert choose_embedder("none", server.url, print) is None
    monkeypatch.setattr(embedders, "find_spec", lambda _: None)
    assert choose_embedder(None, None, print) is None
    with pytest.raises(InputError, match="needs the 'local' extra"):
        choose_embedder("local", None, print)


async def test_a_server_is_asked_in_chunks_and_gives_unit_rows_in_order(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    matrix = await choose_embedder("m:v2", server.url, print).embed(["x" * n for n in range(1, 71)])
    assert [len(request["input"]) for *_, request in server.asked] == [32, 32, 6]
    path, authorization, request = server.asked[0]
    assert (path, authorization, request["model"]) == ("/v1/embeddings", f"Bearer {KEY}", "m:v2")
    assert matrix.dtype == np.float32
    assert np.linalg.norm(matrix, axis=1) == pytest.approx(1)
    assert matrix[:, 0] / matrix[:, 1] == pytest.approx(range(1, 71))


async def test_texts_that_a_server_would_refuse_are_made_acceptable(server):
    await choose_embedder("m", server.url, print).embed(["", "語" * 9000, "a\ud800"])
    assert server.asked[0][2]["input"] == [" ", "語" * 2666, "a"]


async def test_a_passing_fault_is_told_and_tried_again(server):
    server.script, told = [(503, {}), (429, {})], []
    assert len(await choose_embedder("m", server.url, told.append).embed(["a"])) == 1
    assert (len(server.asked), len(told)) == (3, 2)


async def test_a_lasting_fault_is_raised_at_once_without_the_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script = [(401, {"error": {"message": f"Wrong key {KEY}"}})]
    with pytest.raises(ModelFault, match=r"HTTP 401: Wrong key \[key\]"):
        await choose_embedder("m", server.url, print).embed(["a"])
    assert len(server.asked) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "<html>",
        {},
        [],
        vectors([1.0]),
        vectors([1.0], [1.0, 2.0]),
        vectors([], []),
        vectors([[1.0]], [[1.0]]),
        vectors([1.0], [None]),
    ],
)
async def test_a_reply_that_is_not_a_vector_for_each_text_is_a_fault(server, reply):
    server.script = [(200, reply)] * 8
    with pytest.raises(ModelFault, match="The embedder m at"):
        await choose_embedder("m", server.url, print).embed(["a", "b"])


async def test_credentials_in_the_address_stay_out_of_the_name(server):
    address = server.url.replace("//", "//me:made-up-word@") + "?key=made-up-value"
    embedder = choose_embedder("m", address, print)
    await embedder.embed(["a"])
    assert embedder.name == f"m at 127.0.0.1:{server.server_port}/v1"
    assert server.asked[0][0] == "/v1/embeddings?key=made-up-value"


async def test_local_only_allows_loopback_and_nothing_else(server, monkeypatch):
    monkeypatch.setenv("CONTEXT_AGENT_LOCAL_ONLY", "1")
    assert len(await choose_embedder("m", server.url, print).embed(["a"])) == 1
    # Choosing sends nothing.
    for address in ("https://embeddings.invalid/v1", None):
        with pytest.raises(InputError, match="CONTEXT_AGENT_LOCAL_ONLY"):
            choose_embedder("m", address, print)


@pytest.mark.parametrize(
    ("address", "advice"),
    [(None, "needs OPENAI_API_KEY"), ("localhost:1", "full address"), ("http://[", "full address")],
)
def test_a_server_that_cannot_be_used_is_refused_when_it_is_chosen(address, advice):
    with pytest.raises(InputError, match=advice):
        choose_embedder("m", address, print)


@pytest.mark.real_model
async def test_the_local_model_is_downloaded_once_in_silence_and_knows_a_paraphrase(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(embedders, "user_cache_path", lambda _: tmp_path)
    told, texts = [], ["Freeze my account", "Put a block on my account", "Bake the bread", ""]
    await choose_embedder("local", None, told.append).embed(texts)
    matrix = await choose_embedder("local", None, told.append).embed(texts)
    assert np.linalg.norm(matrix, axis=1) == pytest.approx(1)
    assert matrix[0] @ matrix[1] > matrix[0] @ matrix[2] + 0.3
    assert [message.split()[0] for message in told] == ["Downloading"]
    assert capfd.readouterr() == ("", "")
