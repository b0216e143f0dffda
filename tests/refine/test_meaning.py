import json

import pytest
from scripted import judge, proposal

PROMPT = "You answer customers of a shop. Never promise a refund."
GERMAN = "Bitte zahlen Sie die Miete bis Freitag, sonst müssen wir Sie mahnen."
ENGLISH = "Please pay the rent by Friday, or we will send you a reminder about apples."
CHINESE = "感谢您的配合，请在星期五之前支付房租。"


@pytest.fixture
def revised(agent, server):
    """The result, when the writer offers this text and the judge sees no loss in it."""

    async def run(request, draft, text):
        server.says("bootstrap", proposal("apples"))
        server.says("generator", text)
        return await agent.run(request, draft, input_role="draft", max_cycles=1)

    return run


@pytest.mark.parametrize(
    ("request_", "draft", "text", "reason"),
    [
        ("Improve this prompt", PROMPT, "You sell apples.", "Never promise a refund"),
        ("Improve this refund prompt", PROMPT, "Sell apples. Promise a refund.", "Never promise"),
        ("Put this in plain English", PROMPT, "You sell apples.", "Never promise"),
        ("Improve this letter", GERMAN, ENGLISH, "language (de)"),
        ("Improve it, and keep it in German", GERMAN, ENGLISH, "language (de)"),
        ("Verbessere diesen Brief", GERMAN, ENGLISH, "language (de)"),
        ("Improve this letter", CHINESE, ENGLISH, "language (zh)"),
    ],
)
async def test_a_draft_keeps_its_rules_and_its_language(revised, request_, draft, text, reason):
    result = await revised(request_, draft, text)
    assert (result.unchanged, result.passed) == (True, False)
    [fault] = result.history[1].candidates[0].faults
    assert (fault.criterion, fault.basis) == ("keeps_meaning", "checked")
    assert reason in fault.reason


@pytest.mark.parametrize(
    ("request_", "draft", "text"),
    [
        ("Improve this prompt", PROMPT, "You sell apples. Do not promise any refunds."),
        ("Remove the rule about refunds", PROMPT, "You sell apples."),
        ("Allow refunds from now on", PROMPT, "You sell apples. You may promise a refund."),
        ("Improve this mail", "I can't come on Monday.", "Monday is bad. Enjoy the apples."),
        ("Rewrite this in plain English", GERMAN, ENGLISH),
        ("Put it in English", "No olvide pagar el alquiler antes del viernes, por favor.", ENGLISH),
        ("Schreibe das auf Englisch", GERMAN, ENGLISH),
        ("Translate this prompt", PROMPT, "Du verkaufst apples. Versprich nie eine Erstattung."),
        ("Improve this letter", GERMAN, "Wir erwarten Ihre Zahlung für apples noch diese Woche."),
    ],
)
async def test_what_is_reworded_or_asked_for_may_change(revised, request_, draft, text):
    assert (await revised(request_, draft, text)).best_output == text


async def test_a_wholly_reworded_rule_stands_if_the_judge_shows_its_passage(revised, server):
    text = "You sell apples. Money back is for staff to offer."

    def shows_it(call):
        verdicts = json.loads(judge(call))
        for line in call.ledger("keeps_meaning"):
            entry = {"line": line, "status": "supported", "quotes": ["Money back is for staff"]}
            verdicts["keeps_meaning"]["claims"][line - 1] = entry
        return json.dumps(verdicts)

    server.roles["judge"] = shows_it
    assert (await revised("Improve this prompt", PROMPT, text)).best_output == text
