"""Going through a ledger of facts in the browser, on the page and in its report."""

import json
import re

import pytest
from playwright.sync_api import expect
from scripted import judge

pytestmark = pytest.mark.browser

ZINC, IRON = "Zinc 5 mg <img src=x onerror='window.ran=1'>", "Iron 65 mg"
VISITS = "A visit with no news.\n" * 80
RECORD = f"{IRON}\n{VISITS}{ZINC}\n{VISITS}Review in spring"
LETTER = "Take iron 65 mg until spring. Take zinc 50 mg. We sell apples."


def keeps_a_ledger(call):
    verdicts = json.loads(judge(call))
    for name, verdict in verdicts.items():
        verdict["claims"] = []
        for number, line in call.ledger(name).items():
            quotes = [ZINC] if "zinc" in line else [IRON, "in spring"] if "iron" in line else []
            status = "supported" if quotes else "exempt"
            verdict["claims"].append({"line": number, "status": status, "quotes": quotes})
    return json.dumps(verdicts)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_choosing_a_sentence_brings_up_its_passage(serve, visit, server, tmp_path, width, scheme):
    server.roles["judge"] = keeps_a_ledger
    user = visit(serve(), viewport={"width": width, "height": 740}, color_scheme=scheme)
    user.arrive()
    user.attach("Add sources", "record.txt", RECORD)
    user.propose("Improve this note about our fruit", LETTER)
    user.run()
    (report := tmp_path / "report.html").write_bytes(user.download("Download report")[1])

    go_through(user.page)
    user.page.goto(report.as_uri())
    go_through(user.page)


def go_through(page):
    ledger = page.locator(".ca-ledger")
    chosen, finding = ledger.locator(".ca-chosen"), ledger.locator("[data-finding]:visible")
    wrong = ledger.get_by_role("button", name=re.compile("Take zinc 50 mg.*✗ Contradicted"))
    ledger.scroll_into_view_if_needed()
    expect(wrong).to_have_attribute("aria-pressed", "true")
    expect(chosen).to_be_in_viewport()

    ledger.get_by_role("button", name="Take iron").click()
    expect(chosen).to_have_text([IRON, "in spring"])
    expect(chosen.first).to_be_in_viewport()
    ledger.get_by_role("button", name="Next passage").click()
    expect(chosen.last).to_be_in_viewport()

    ledger.get_by_role("button", name="Take iron").press("Tab")
    page.keyboard.press("Enter")
    expect(chosen).to_have_text(ZINC)
    expect(finding).to_contain_text("the text has 50 mg, and the source 5 mg")
    for part in (wrong, finding, chosen):
        expect(part).to_be_in_viewport(ratio=0.9)
    expect(wrong).to_be_focused()
    assert page.evaluate("[window.ran, document.body.scrollWidth <= innerWidth]") == [None, True]
