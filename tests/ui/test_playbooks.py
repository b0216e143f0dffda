import io
import json
import re
import zipfile

import pytest
from playbook.conftest import answer, reflect
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

CODES = {"apples": "AX", "pears": "PX", "plums": "LX", "figs": "FX"}


def table(*questions):
    rows = [f"{asks.format(fruit)};{code}" for asks in questions for fruit, code in CODES.items()]
    return "\r\n".join(["Question;Answer", *rows]).encode("utf-8-sig")


def test_a_playbook_is_trained_searched_exported_and_rolled_back(user, server):
    server.roles |= {"generator": answer, "reflector": reflect, "curator": lambda call: "{}"}
    user.go_to("Playbooks")
    user.field("Playbook").fill("Fruit codes")
    user.attach("Upload the examples", "odd.csv", "size,colour,shape\n1,red,round\n")
    user.press("Prepare training")
    expect(user.alert).to_contain_text("odd.csv")

    examples = table("What is the code for {}?", "Tell me the code for {}.")
    user.attach("Upload the examples", "codes.csv", examples)
    user.attach("Add validation rows", "more.csv", table("I need the code for {}."))
    user.press("Prepare training")
    expect(user.stage("review")).to_contain_text("8 examples in 1 pass, with 4 validation rows")
    assert not server.calls
    user.press("Start training")
    panel = user.stage("ended")
    rise = re.compile(r"0 of 4 right \(0%\) at first, and 4 of 4 right \(100%\) at the end")
    expect(panel.locator(".legend")).to_have_text([rise, rise])
    expect(panel.get_by_role("img", name="Learning curve").locator("circle")).to_have_count(4)

    lessons = user.tab.locator(".lessons li")
    expect(lessons).to_have_count(4)
    user.tab.get_by_role("searchbox").fill("plums")
    user.press("Search")
    expect(lessons.first).to_contain_text("The code for plums is LX.")

    assert len(json.loads(user.download("Export as JSON")[1])["bullets"]) == 4
    assert b"The code for figs is FX." in user.download("Export as text")[1]
    skill = zipfile.ZipFile(io.BytesIO(user.download("Export as a skill")[1]))
    assert b"name: fruit-codes" in skill.read("fruit-codes/SKILL.md")

    user.tab.get_by_text("Roll back").click()
    user.field("Revision").fill("2")
    user.press("Use this revision")
    expect(lessons).to_have_count(2)
