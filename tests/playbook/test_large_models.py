"""What a large Reflector may give, and what a large Curator is shown."""

import json


def lessons(*given):
    return json.dumps({"diagnosis": "d", "lessons": [{"when": "", **one} for one in given]})


async def test_one_row_may_teach_several_lessons(make_ace, pupil, rows):
    pupil.says(
        "reflector", lessons({"then": "The code for apples is AX"}, {"then": "Use capitals"})
    )
    ace = make_ace()
    await ace.train(rows[:1])
    assert [b.text for b in ace.playbook.bullets] == ["The code for apples is AX.", "Use capitals."]


async def test_a_correction_reaches_the_curator_with_the_task(make_ace, pupil, rows):
    ace = make_ace(instructions="Give the shop's codes.")
    pupil.says("reflector", lessons({"then": "The code for apples is ZZ"}))
    await ace.train([(rows[0][0], "ZZ")])
    [wrong] = ace.playbook.bullets
    right = "Apples, of any sort, go by AX."
    pupil.says("generator", "ZZ", "AX")
    pupil.says("reflector", lessons({"then": right, "corrects": wrong.id}))
    pupil.says("curator", json.dumps({"lesson 1": {"action": f"patch {wrong.id}", "text": right}}))
    await ace.train(rows[:1])
    [asked] = pupil.of("curator")
    assert "Give the shop's codes." in asked.system
    assert f"{rows[0][0]}\n  It is meant to correct {wrong.id}." in asked.prompt
    assert [(b.id, b.text) for b in ace.playbook.bullets] == [(wrong.id, right)]
