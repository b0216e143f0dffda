"""Instructions that name the form of a reply get no competing order."""

import pytest


@pytest.mark.parametrize(
    ("instructions", "reply", "answer"),
    [
        ('Reply in JSON, as {"code": ...}.', '{"code": "AX"}', '{"code": "AX"}'),
        ("Answer in YAML.", "code: AX\nstock: 3", "code: AX\nstock: 3"),
        ("Answer with the code.", "I looked.\nFinal answer: AX", "AX"),
        ("Answer with the code.", "I looked.\n**Final answer:** AX", "AX"),
        ("Answer with the code.", "I looked. **Final answer: AX**", "AX"),
        ("Answer with a pattern.", "Final answer: src/**", "src/**"),
    ],
)
async def test_the_users_form_is_the_only_one(make_ace, pupil, instructions, reply, answer):
    pupil.says("generator", reply)
    episode = await make_ace(instructions=instructions).run("Which?")
    [asked] = pupil.calls
    assert episode.answer == answer
    assert "JSON" not in asked.system.removeprefix(instructions)
    assert "response_format" not in asked.body


@pytest.mark.parametrize(
    "task",
    [{"instructions": "Give the code."}, {"instructions": "Reply with one.", "choices": ["AX"]}],
)
async def test_choices_and_instructions_with_no_form_keep_our_json(make_ace, pupil, task):
    pupil.says("generator", '{"answer": "AX"}')
    assert (await make_ace(**task).run("Which?")).answer == "AX"
    assert "Reply with JSON only" in pupil.calls[0].system
