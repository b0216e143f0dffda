import pytest

from context_agent.checks.finding import Case
from context_agent.core.claims import Odds
from context_agent.ledger.no_facts import why_exempt
from context_agent.ledger.sentences import sentences
from context_agent.ledger.verifier import Verifier

RECORD = """Medicines:
- Metformin 500 MG tablet

Results:
- Glucose: 75.77 mg/dL
- The scan was done at Hilltop on 2020-09-07."""
FOLLOWS, CONTRADICTS, NEITHER = Odds(1, 0), Odds(0, 1), Odds(0, 0)


async def verified(text, answer):
    """The last claim, and what the model was asked."""
    asked = []

    async def odds(*pair):
        asked.append(pair)
        return answer

    return (await Verifier(odds).claims(Case(text, sources={"record": RECORD})))[-1], asked


@pytest.mark.parametrize(
    ("text", "answer", "status"),
    [
        ("The scan was at Hilltop in September 2020.", FOLLOWS, "supported"),
        ("The scan was not done.", CONTRADICTS, "contradicted"),
        ("The scan was clear.", NEITHER, "undecided"),
        ("The scan was done.", Odds(0.9, 0), "undecided"),
        ("The scan was done.", None, "undecided"),
        ("Take metformin 850 mg.", FOLLOWS, "contradicted"),
        ("The scan took 40 minutes.", FOLLOWS, "unsupported"),
        ("The scan was done at Riverside.", FOLLOWS, "undecided"),
        ("The scan was done at Riverside.", NEITHER, "unsupported"),
        ("Our parrot likes a tablet for breakfast.", CONTRADICTS, "undecided"),
        ("Parrots talk.", FOLLOWS, "undecided"),
    ],
)
async def test_code_and_the_model_decide_a_claim_together(text, answer, status):
    claim, _ = await verified(text, answer)
    assert claim.status == status


async def test_a_rounded_figure_finds_its_passage_and_is_put_as_it_stands_there():
    claim, asked = await verified("Your sugar was 76 mg/dL.", FOLLOWS)
    assert asked == [("Results: Glucose: 75.77 mg/dL", "Your sugar was 75.77 mg/dL.")]
    assert claim.statement == "Your sugar was 76 mg/dL."


async def test_an_item_of_a_list_is_read_with_its_heading():
    claim, asked = await verified("**Stop taking:**\n- Metformin", CONTRADICTS)
    assert asked == [("Medicines: Metformin 500 MG tablet", "Stop taking: Metformin")]
    assert claim.place == "Metformin"


async def test_one_sentence_in_another_language_is_not_given_to_the_model():
    claim, asked = await verified("Vous devez prendre tous les jours votre metformin.", FOLLOWS)
    assert (claim.status, asked) == ("undecided", [])


@pytest.mark.parametrize(
    "text",
    [
        "Dear Mr O'Neil,",
        "Hi team!",
        "## Your results",
        "**Next steps**",
        "I hope this letter finds you well.",
        "Please contact us if you have any questions.",
        "Yours sincerely,\nDr Ann Lee",
        "| drug | dose |\n|---|---|",
    ],
)
def test_greetings_and_headings_need_no_evidence(text):
    assert all(why_exempt(sentence, text) for sentence in sentences(text))


@pytest.mark.parametrize(
    "text",
    [
        "Dear Sam, your scan was clear.",
        "Thank you for stopping your insulin.",
        "Take care not to eat grapefruit.",
        "## HbA1c: 9%",
        "Because your kidneys are failing we changed these:",
        "**Stop the insulin.**",
        "Thank you.\nYour scan was clear.",
        "Thank you.\n- Stop the insulin",
        "| drug | dose |\n|---|---|\n| iron | daily |",
    ],
)
def test_a_fact_that_only_looks_like_one_of_them_does(text):
    assert why_exempt(sentences(text)[-1], text) is None
