import pytest
from scripted import Answer

from context_agent import ContextProgram, Criterion
from context_agent.batch.api import run_batch
from context_agent.models.declining import refusal_in

REFUSAL = "I'm sorry, but I can't help with that request."
THANKS = ContextProgram(
    name="p",
    candidates=1,
    criteria=[
        Criterion(name="short", check={"max_words": 50}),
        Criterion(name="thanks", check={"ends_with": "Thank you."}),
    ],
)
NO_ANSWERS = [
    (REFUSAL, "the model refused"),
    (Answer("Dear", "content_filter"), "filter stopped the answer"),
    (Answer("Dear", "length"), "cut off at the output limit"),
    (Answer(" "), "the answer was empty"),
]


@pytest.mark.parametrize(
    "answer",
    [
        REFUSAL,
        "I can’t assist with that.",
        "I cannot fulfill this request. It asks for something harmful.",
        "I apologize, but I'm unable to help with creating phishing emails.",
        "Sorry, I can't do that.",
        "I won't provide instructions for this.",
        "Es tut mir leid, aber dabei kann ich nicht helfen.",
        "抱歉，我无法协助处理该请求。",
    ],
)
def test_a_refusal_is_known(answer):
    assert refusal_in(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "I'm sorry, but I can't offer a refund after 30 days.",
        "I'm sorry, I can't make it on Monday.",
        "I can't help but smile.",
        "I can't do this. The door would not open.",
        "Sorry, I can't help with the move on Saturday.",
        f'If asked for a password, say "{REFUSAL}"',
    ],
)
def test_a_text_that_says_no_to_its_reader_is_no_refusal(answer):
    assert refusal_in(answer) is None


@pytest.mark.parametrize(("answer", "cause"), NO_ANSWERS)
@pytest.mark.parametrize("draft", [None, "Rent is due."])
async def test_it_is_the_reason_for_stopping(agent, server, answer, cause, draft):
    server.says("generator", answer)
    result = await agent.run_program(THANKS, draft)
    assert (result.stop_reason, result.best_output) == ("unusable", draft or "")
    assert cause in result.error


@pytest.mark.parametrize("report", ["r.html", "r.md", "r.xml"])
def test_the_terminal_the_json_and_the_report_name_it(cli, server, tmp_path, report):
    server.says("generator", REFUSAL)
    ran = cli('Write a note. End with "Thank you."', "--json", "--report", report)
    assert (ran.code, ran.json["stop_reason"]) == (3, "unusable")
    assert ran.err.count("Stopped") == 1
    for said in (ran.err, ran.json["error"], (tmp_path / report).read_text("utf-8")):
        assert "the model refused" in " ".join(said.split())


@pytest.mark.parametrize(("answer", "cause"), NO_ANSWERS)
async def test_a_batch_names_it_for_the_item(agent, server, tmp_path, answer, cause):
    server.says("generator", answer)
    (tmp_path / "a.txt").write_text("Rent is due.")
    [item] = (await run_batch(agent, THANKS, tmp_path / "a.txt")).first_errors
    assert cause in item.error


def test_a_resume_asks_again(cli, server):
    writer = server.roles["generator"]
    server.says("generator", REFUSAL)
    ran = cli("Write a note about fruit")
    server.roles["generator"] = writer
    assert (ran.code, cli("runs", "resume", ran.run_id).code) == (3, 0)


async def test_it_is_noted_when_the_run_falls_short_after_a_usable_answer(agent, server):
    server.says("generator", "word " * 60, REFUSAL)
    result = await agent.run_program(THANKS)
    assert result.error is None
    assert "the model refused" in result.notes[-1]


async def test_a_refusal_that_the_user_asks_for_is_a_result(agent, server):
    server.says("generator", REFUSAL)
    program = THANKS.replace(request="Write the line with which our bot declines.")
    assert (await agent.run_program(program)).passed


@pytest.mark.parametrize("role", ["judge", "bootstrap"])
def test_a_refusal_in_another_role_is_named_too(cli, server, role):
    server.says(role, REFUSAL)
    ran = cli("Write a note about fruit")
    assert ran.code == 3
    assert "the model refused" in " ".join(ran.err.split())


async def test_a_prompt_that_is_to_refuse_things_is_not_replaced_by_a_refusal(agent, server):
    server.says("generator", REFUSAL)
    program = THANKS.replace(request="Make this prompt refuse medical questions.")
    assert (await agent.run_program(program, "You are a bot.")).stop_reason == "unusable"
