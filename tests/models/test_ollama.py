"""A real Ollama, with a tiny model. It shows that the plumbing holds, whatever the model writes."""

import os
import socket
import subprocess
import time

import pytest

from context_agent import ContextAgent
from context_agent.core.journal import MemoryJournal
from context_agent.models.local import source, weights
from context_agent.models.schemas import choice, in_order, opening_with, record, string

pytestmark = pytest.mark.real_model
MODEL = "ollama:tiny"


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    file = weights.prepare(source.parse("HuggingFaceTB/SmolLM2-135M-Instruct"), lambda *_: None)
    # One thread, since two that share a core with other work are many times slower.
    (home / "Modelfile").write_text(f"FROM {file}\nPARAMETER num_thread 1\nPARAMETER seed 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    own = {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_CONTEXT_LENGTH": "4096"}
    options = {"cwd": home, "env": own | {"PATH": os.environ["PATH"], "OLLAMA_NO_CLOUD": "1"}}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], stdout=log, stderr=log, **options) as server,
    ):
        try:
            while subprocess.run(["ollama", "list"], capture_output=True, **options).returncode:
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            subprocess.run(["ollama", "create", "tiny"], capture_output=True, check=True, **options)
            yield f"http://{host}"
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def pointed_at_it(ollama, cli):
    del os.environ["CONTEXT_AGENT_BASE_URL"]
    os.environ.update(OLLAMA_BASE_URL=ollama, CONTEXT_AGENT_MODEL=MODEL)


def test_the_command_runs_from_a_prompt_to_verdicts(cli):
    ask = "Write a note to thank a neighbour, in at most 60 words."
    ran = cli(ask, "--cycles", 1, "--max-output-tokens", 400, "--json")
    assert ran.code in (0, 1), ran.err
    assert ran.json["answered_by"][MODEL] == ran.json["usage"]["calls"] >= 3
    assert ran.json["best_output"]


def test_its_size_is_learnt_by_either_way_of_naming_it(cli, ollama):
    for naming in ((), ("--model", "tiny", "--base-url", f"{ollama}/v1")):
        ran = cli("doctor", "--call", *naming)
        assert "tiny has 0.135B parameters, and gets the small profile" in ran.out
        assert "takes JSON schemas" in ran.out


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (opening_with(["It says"], 10), '"It says'),
        (in_order(choice("xylophone"), choice("y")), '"xylophone"'),
        (string(4000), '"zebra"'),
    ],
)
async def test_each_kind_of_schema_is_accepted_and_enforced(field, expected):
    run = ContextAgent(MODEL).new_run(MemoryJournal("run"), {})
    run.models.settings = {"evaluator": {"max_tokens": 40}}
    schema = record({"zebra": field})
    reply = await run.ask("key", "evaluator", "", "Say hello.", answer_tokens=40, schema=schema)
    assert expected in reply.text
    assert run.meter.usage.calls == 1
