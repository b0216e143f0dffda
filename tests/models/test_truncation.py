import pytest
from pydantic_ai.messages import ModelRequest
from pydantic_ai.usage import RequestUsage
from scripted import Answer

from context_agent._support.errors import Refused
from context_agent.models.endpoint import Endpoint
from context_agent.models.truncation import refuse_truncated

SENTENCE = "We sell apples, pears and plums at the gate. "
"""Nine words, and about eleven tokens."""


def is_refused(text, endpoint=None, **usage):
    messages = [ModelRequest.user_text_prompt(text)]
    try:
        refuse_truncated(endpoint or Endpoint("m", None), messages, RequestUsage(**usage))
    except Refused:
        return True
    return False


def test_a_prompt_that_ollama_cut_gets_no_verdict_until_the_context_is_raised(
    cli, server, fruit, tmp_path
):
    (tmp_path / "p.json").write_text(fruit.for_evaluation().model_dump_json())
    (tmp_path / "long.txt").write_text(SENTENCE * 1020)
    server.intercept = lambda call: Answer(
        server.roles[call.role](call), usage={"prompt_tokens": 4096}
    )
    ran = cli("--program", "p.json", "--input", "long.txt", "--json")
    assert ran.code == 3
    assert "PASS" not in {verdict["status"] for verdict in ran.json["verdicts"]}
    assert "read only 4,096 tokens" in ran.json["error"]
    assert "OLLAMA_CONTEXT_LENGTH=32768" in ran.json["error"]
    server.intercept = lambda call: None
    assert cli("runs", "resume", ran.json["run_id"]).code == 0


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (SENTENCE * 380, 2050),
        (SENTENCE * 100, 258),
        (SENTENCE * 1020, 5002),
        ("房租每月一号到期。" * 1500, 4096),
        ('{"id":12,"name":"pear"},' * 1000, 2051),
    ],
    ids=["to half", "tiny context", "odd context", "Chinese", "no spaces"],
)
def test_a_cut_is_seen(text, read):
    assert is_refused(text, input_tokens=read)


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        (SENTENCE * 1020, {}),
        (SENTENCE * 1020, {"input_tokens": 10}),
        (SENTENCE * 1020, {"input_tokens": 11_300, "cache_read_tokens": 11_000}),
        (SENTENCE * 1020, {"input_tokens": 1300, "cache_read_tokens": 10_000}),
        (SENTENCE * 372, {"input_tokens": 4096}),
        ((" " * 60 + "x\n" + "-" * 80 + "\n") * 500, {"input_tokens": 2048}),
    ],
    ids=["no usage", "placeholder", "cache counted", "cache apart", "just fits", "padding"],
)
def test_a_prompt_that_was_read_whole_raises_no_alarm(text, usage):
    assert not is_refused(text, **usage)


def test_a_server_that_leaves_its_cache_out_of_the_count_raises_no_alarm():
    endpoint = Endpoint("m", None)
    assert not is_refused(SENTENCE * 900, endpoint, input_tokens=9900)
    assert not is_refused(SENTENCE * 1020, endpoint, input_tokens=1320)
