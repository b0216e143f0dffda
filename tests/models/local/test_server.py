import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from context_agent._support.errors import InputError
from context_agent.models import local
from context_agent.models.local import server as workers
from context_agent.models.local.convert import convert

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PARENT = """
import sys, threading
from context_agent.models import local
server = local.serve(sys.argv[1], lambda *_: None)
try:
    print(server.model_dump_json(), flush=True)
    threading.Event().wait()
except KeyboardInterrupt:
    sys.exit(130)
"""


def ignore(*_):
    pass


def post(server, prompt, key=None, **options):
    body = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 1, "temperature": 0}
    headers = {"Authorization": f"Bearer {key or server.api_key}", "Origin": "http://page.test"}
    url = f"{server.base_url}/chat/completions"
    request = Request(url, json.dumps(body | options).encode(), headers)
    return build_opener(ProxyHandler({})).open(request, timeout=120)


def ask(server, prompt, **options):
    with post(server, prompt, **options) as response:
        return json.load(response)


def kill_worker(name):
    worker, _ = workers._started[name]
    worker.kill()
    worker.wait()


def test_a_checkpoint_is_fetched_once_and_then_starts_with_no_network(hub, capfd):
    (hub.folder / "model.onnx").write_text("not needed")
    steps = []
    first = local.serve(hub.repo, lambda *step: steps.append(step))
    messages = list(dict.fromkeys(message for message, _ in steps))
    assert [message.split()[0] for message in messages] == ["Downloading", "Converting", "Loading"]
    assert "1 MB" in messages[0]
    assert "model.onnx" not in hub.asked
    assert first.context_tokens == 2048
    assert first.api_key not in repr(first)

    kill_worker(hub.repo)
    name, hub.repo = hub.repo, "nothing/here"
    assert local.serve(name, ignore).api_key != first.api_key
    assert capfd.readouterr() == ("", "")


def test_a_gguf_is_fetched_alone_and_then_starts_with_no_network(hub):
    convert(hub.folder, "tiny", hub.folder / "tiny.gguf", ignore)
    local.serve(hub.repo, ignore)
    assert hub.asked == {"tiny.gguf"}
    kill_worker(hub.repo)
    name, hub.repo = hub.repo, "nothing/here"
    assert local.serve(name, ignore).context_tokens == 2048


def test_an_unsupported_checkpoint_is_refused_before_its_weights_are_fetched(hub):
    (hub.folder / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match="not a plain SmolLM checkpoint"):
        local.serve(hub.repo, ignore)
    assert hub.asked == {"config.json"}


def test_an_unknown_repository_is_told_apart_from_no_network(hub, monkeypatch):
    with pytest.raises(InputError, match="no path or public Hugging Face model called owner/typo"):
        local.serve("owner/typo", ignore)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(InputError, match="Cannot reach Hugging Face"):
        local.serve(hub.repo, ignore)


def test_a_corrupt_gguf_is_refused_quietly(tmp_path, capfd):
    (tmp_path / "bad.gguf").write_bytes(b"GGUF" + bytes(100))
    with pytest.raises(InputError, match=r"cannot load .*bad\.gguf"):
        local.serve(str(tmp_path / "bad.gguf"), ignore)
    assert capfd.readouterr() == ("", "")


def test_a_worker_that_crashes_while_starting_is_reported(checkpoint, cache, monkeypatch):
    (checkpoint / "xllamacpp.py").write_text("input(); raise SystemExit('out of memory')")
    monkeypatch.setenv("PYTHONPATH", str(checkpoint))
    with pytest.raises(InputError, match=r"stopped while starting \(exit 1\)\. out of memory"):
        local.serve(str(checkpoint), ignore)


def test_threads_share_one_server(checkpoint, cache):
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(local.serve, [str(checkpoint)] * 3, [ignore] * 3))) == 1


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setenv("CONTEXT_AGENT_LOCAL_THREADS", "1")
    return local.serve(SMALL, ignore)


@pytest.mark.real_model
def test_it_answers_in_prose_in_a_schema_and_as_a_stream(small):
    question = "What is the capital of France?"
    choice = ask(small, question, max_tokens=20, logprobs=True, top_logprobs=3)["choices"][0]
    assert "Paris" in choice["message"]["content"]
    assert len(choice["logprobs"]["content"][0]["top_logprobs"]) == 3

    schema = {"type": "object", "properties": {"city": {"enum": ["Paris"]}}, "required": ["city"]}
    form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    choice = ask(small, question, max_tokens=60, response_format=form)["choices"][0]
    assert json.loads(choice["message"]["content"]) == {"city": "Paris"}

    with post(small, question, stream=True, stream_options={"include_usage": True}) as stream:
        *_, usage, _done = [line for line in stream if line.startswith(b"data:")]
    assert json.loads(usage.removeprefix(b"data:"))["usage"]["completion_tokens"] == 1


@pytest.mark.real_model
def test_it_admits_neither_a_wrong_key_nor_a_web_page(small):
    with pytest.raises(HTTPError, match="401"):
        post(small, "Hello", key="wrong")
    with post(small, "Hello") as response:
        assert not response.headers["Access-Control-Allow-Origin"]


@pytest.mark.real_model
def test_an_earlier_prompt_is_not_read_again(small):
    writer, judge = "write " * 200, "judge " * 200
    ask(small, writer + "one")
    ask(small, judge + "one")
    assert ask(small, writer + "two")["timings"]["cache_n"] >= 200
    assert ask(small, judge + "two")["timings"]["cache_n"] >= 200
    assert ask(small, judge + "three")["timings"]["cache_n"] >= 200


@pytest.mark.real_model
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("sent", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_it_stops_silently_with_its_parent_in_the_middle_of_an_answer(sent, code):
    command = [sys.executable, "-c", PARENT, SMALL]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        server = local.Server.model_validate_json(parent.stdout.readline())
        with post(server, "Count.", stream=True, max_tokens=8000, ignore_eos=True) as stream:
            stream.readline()
            parent.send_signal(signal.Signals[sent])
            assert parent.communicate(timeout=60) == (b"", b"")
            assert b"[DONE]" not in b"".join(iter(stream.fp.readline, b""))
    assert parent.returncode == code
