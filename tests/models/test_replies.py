import pytest
from pydantic_ai.messages import ModelResponse, TextPart

from context_agent import ContextProgram, Criterion
from context_agent.models.replies import Reply, result_in

EMAIL = "Dear Sam,\n\nThe order is late.\n\nLet me know if you have any questions."
TWO_BLOCKS = "```sh\nmake\n```\n\nThen:\n\n```sh\nmake test\n```"


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("<think>a\nb</think>\n\nAnswer", "Answer"),
        ("a thought\n</think>\nAnswer", "Answer"),
        ("Let me plan.</think>Rent is due.", "Rent is due."),
        ("Let me plan.</think>\n\n    indented", "    indented"),
        ("<think>a</think>It ends at </think>.", "It ends at </think>."),
        ("It ends at `</think>`.", "It ends at `</think>`."),
        ("<think>never closed", ""),
        ("Reason inside <think> and </think> tags.", "Reason inside <think> and </think> tags."),
        ("\n    indented\r\nnext\n", "    indented\nnext"),
    ],
)
def test_reasoning_is_not_part_of_the_answer(said, text):
    assert Reply.of(ModelResponse(parts=[TextPart(said)]), "m").text == text


@pytest.mark.parametrize(
    ("reply", "is_code", "result"),
    [
        (
            "Use this:\n```docker\nFROM a\nRUN b\n```\nBuild it:\n```\nmake\n```",
            True,
            "FROM a\nRUN b",
        ),
        ("FROM a", True, "FROM a"),
        ("```\nA note.\n```", False, "A note."),
        ("```markdown\nRun:\n```sh\nmake\n```\n```", False, "Run:\n```sh\nmake\n```"),
        (
            "Sure! Here is the note:\n\nA note.\n\nLet me know if you want any changes.",
            False,
            "A note.",
        ),
        ("Here's the improved version:\n\n---\n\nA note.", False, "A note."),
        ("<draft>\nA note.\n</draft>", False, "A note."),
        ("<material>\nA note.", False, "A note."),
        (EMAIL, False, EMAIL),
        (TWO_BLOCKS, False, TWO_BLOCKS),
        ("Here are the steps:\n\n1. Go.", False, "Here are the steps:\n\n1. Go."),
        (
            "Here is what to do after your surgery:\n- Rest.",
            False,
            "Here is what to do after your surgery:\n- Rest.",
        ),
    ],
)
def test_chatter_and_a_fence_around_a_file_are_not_part_of_the_result(reply, is_code, result):
    assert result_in(reply, is_code=is_code) == result


def test_what_the_draft_itself_begins_with_is_kept():
    draft = "Here is the updated schedule:\n\nMonday."
    assert result_in(draft + " Tuesday.", is_code=False, draft=draft) == draft + " Tuesday."


@pytest.mark.parametrize(
    ("draft", "said", "result"),
    [
        ("Pay.", "Let me plan.</think>Rent is due.", "Rent is due."),
        ("Stop at </think> tags.", "Rent: stop at </think> tags.", "Rent: stop at </think> tags."),
        ("End with\n</think>\nand go.", "Rent\n</think>\nand go.", "Rent\n</think>\nand go."),
        ("Stop at </think> tags.", "A plan.\n</think>\nRent, </think>.", "Rent, </think>."),
    ],
)
async def test_a_closing_tag_ends_reasoning_unless_the_draft_holds_it(
    agent, server, draft, said, result
):
    server.says("generator", said)
    program = ContextProgram(name="p", criteria=[Criterion(name="c", check={"contains": "Rent"})])
    assert (await agent.run_program(program, draft)).best_output == result
