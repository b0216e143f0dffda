import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from context_agent.models import sizes
from context_agent.models.profile import profile_for
from context_agent.models.roles import Models

ASK = "Write a note on our fruit"


@pytest.mark.parametrize(
    "name",
    [
        "ollama:llama3.2:3b",
        "ollama:llama3.2",
        "ollama:gemma3n:e4b",
        "local:model.gguf",
        "local:HuggingFaceTB/SmolLM2-135M-Instruct",
        "vllm:Qwen/Qwen2.5-7B-Instruct-1M",
        "openrouter:meta-llama/llama-3.1-8b-instruct:free",
        "stablelm-2-1_6b",
    ],
)
def test_a_model_is_small_by_its_name(name):
    assert profile_for(name).name == "small"


@pytest.mark.parametrize(
    "name",
    [
        "openrouter:nvidia/nemotron-3-super-120b-a12b:free",
        "openai:gpt-6-luna",
        "anthropic:claude-sonnet-5-5",
        "ollama:qwen3:30b-a3b",
        "ollama:mixtral:8x7b",
        "ollama:gpt-oss:20b",
        "local:Qwen3-32B-4bit.gguf",
        "qwen-turbo-1m",
        "azure:my-deployment",
    ],
)
def test_a_model_is_large_by_its_name(name):
    assert profile_for(name).name == "large"


@pytest.fixture
def own_server():
    """It gives `replies[path]`, and hangs where that is `None`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            server.asked.append(self.path)
            if (reply := server.replies.get(self.path, "Not found")) is None:
                over.wait()
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url, over = (
            [],
            f"http://127.0.0.1:{server.server_port}",
            threading.Event(),
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        over.set()
        server.shutdown()


def test_ollama_is_asked_for_the_size_once_and_only_when_it_matters(own_server):
    own_server.replies = {"/api/show": {"model_info": {"general.parameter_count": 70e9}}}
    os.environ["OLLAMA_BASE_URL"] = own_server.url
    models = Models("ollama:llama3.3")
    assert (models["generator"].model.base_url, own_server.asked) == (f"{own_server.url}/v1/", [])
    assert [models.profile_of(role).name for role in ("generator", "evaluator")] == ["large"] * 2
    assert own_server.asked == ["/api/show"]


@pytest.mark.parametrize(
    ("listed", "profile"),
    [
        ({"data": [{"id": "other.gguf", "meta": {"n_params": 3e9}}]}, "small"),
        ({"data": [{"id": "a", "meta": {"n_params": 3e9}}, {"id": "mine", "meta": None}]}, "large"),
        ({"data": [{"id": "mine:latest", "owned_by": "library"}]}, "small"),
        ({"data": [{"id": "mine", "owned_by": "vllm"}]}, "large"),
        ("Not a list of models", "large"),
        (None, "large"),
    ],
)
def test_another_server_decides_only_if_it_tells_a_size(own_server, monkeypatch, listed, profile):
    if listed is None:
        monkeypatch.setattr(sizes, "SECONDS", 0.05)
    shown = {"model_info": {"general.parameter_count": 3e9}}
    own_server.replies = {"/v1/models": listed, "/api/show": shown}
    assert Models("mine", base_url=f"{own_server.url}/v1").profile_of("generator").name == profile


@pytest.mark.parametrize(
    ("flags", "is_writer_small", "is_judge_small"),
    [
        ([], False, False),
        (["--model", "mine-3b"], True, True),
        (["--model", "mine-3b", "--profile", "large"], False, False),
        (["--profile", "small"], True, True),
        (["--profile", "evaluator=small"], False, True),
        (["--judge-model", "mine-3b"], False, True),
    ],
)
def test_each_role_gets_its_own_profile(cli, server, flags, is_writer_small, is_judge_small):
    assert cli(ASK, *flags).code == 0
    assert (server.of("generator")[0].body.get("temperature") == 0.4) == is_writer_small
    assert bool(server.of("confirm")) == is_judge_small


@pytest.mark.parametrize("value", ["tiny", "judge=small", "evaluator=tiny"])
def test_a_profile_that_does_not_exist_is_refused_with_the_choices(cli, server, value):
    ran = cli(ASK, "--profile", value)
    assert (ran.code, server.calls) == (2, [])
    assert "ROLE=small" in " ".join(ran.err.split())


def test_the_mutator_model_coaches_and_does_nothing_else(cli, server):
    server.says("generator", "A note.")
    cli(ASK, "--mutator-model", "coach")
    assert {call.role for call in server.calls if call.body["model"] == "coach"} == {"mutator"}
    assert {call.body["model"] for call in server.of("mutator")} == {"coach"}


def test_the_mutator_model_also_reflects_and_curates(server):
    models = Models("writer", mutator_model="coach", base_url=server.url)
    assert (models["reflector"].name, models["curator"].name) == ("coach", "coach")
