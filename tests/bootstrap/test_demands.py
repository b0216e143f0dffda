import json

import pytest
from scripted import FRUIT, proposal

from context_agent.bootstrap.build_program import bootstrap, users_criterion
from context_agent.engine.policy import Input
from context_agent.events import Notice

GERMAN = "Schreibe einen Brief. Höchstens 120 Wörter."


def proposing(*wordings, **more):
    criteria = [{"name": "c", "pass_when": w, "fail_when": "It does not"} for w in wordings]
    return json.dumps({"criteria": criteria, **more})


def wordings(program):
    return [criterion.wording for criterion in program.criteria]


@pytest.fixture
def planned(agent, server):
    """The program for a request and the model's answer, and what the user was told."""

    async def plan(request, answer):
        server.says("bootstrap", answer)
        events = []

        def work(run):
            run.emit = events.append
            return bootstrap(run, request, Input(text=""))

        program = await agent.perform(work, {})
        return program, [event.message for event in events if isinstance(event, Notice)]

    return plan


@pytest.mark.parametrize(
    "words",
    [
        "Mention the refund under 50 words",
        "No jargon or exclamation marks",
        "Apologise under 50 words",
        "Use 3 very clear sentences",
        'Avoid pompous words like "synergy"',
        'Avoid words like "synergy"',
        "Return a JSON array",
        "Add a P.S. about parking",
        'Politely end with "Thanks"',
        "Under 50 words 🙂",
        "Under 50 words 用中文",
    ],
)
def test_a_criterion_that_says_more_than_a_check_is_judged_whole(words):
    criterion = users_criterion(words)
    assert (criterion.check, criterion.pass_when, criterion.required) == (None, words, True)


@pytest.mark.parametrize(
    "words",
    [
        "Use at most 50 words",
        "The text must be no longer than two hundred words.",
        "Between 50 and 70 words",
        "Exactly 3 bullet points",
        "No exclamation marks",
        "Don’t use the word “synergy”",
        'End with "Thank you."',
        "Mention `--dry-run`",
        'Say "tea" at least twice',
        "Answer in JSON",
        "All lowercase",
    ],
)
def test_a_check_stands_for_a_criterion_of_which_it_says_all(words):
    assert users_criterion(words).check


async def test_a_models_criterion_that_says_more_than_a_check_is_kept(planned):
    more = "It names the refund and is under 120 words"
    answer = proposing(more, "The text has at most 120 words", "It is under 120 words")
    program, _ = await planned("Write a note in under 120 words.", answer)
    assert wordings(program) == ["has at most 119 words", more]


async def test_a_refused_check_is_judged_however_many_criteria_there_are(planned):
    program, _ = await planned(GERMAN, proposal(*"abcdefgh", checks=['{"max_words": 120}']))
    first = program.criteria[0]
    assert (first.pass_when, first.check, first.must) == ("It has at most 120 words", None, "be")
    assert len(program.criteria) == 9


@pytest.mark.parametrize(
    ("request_", "check", "wording", "criteria"),
    [
        (GERMAN, {"max_words": 120}, "Er besteht aus höchstens 120 Wörtern.", 1),
        (GERMAN, {"max_words": 120}, "Er nennt die 120 Euro.", 2),
        ("3 Absätze, 3 Gründe.", {"max_paragraphs": 3}, "Er nennt 3 Gründe.", 2),
        ("Ohne das Wort leider.", {"not_contains": "leider"}, "Das Wort „leider“ fehlt.", 1),
    ],
)
async def test_a_demand_given_as_a_check_and_as_a_criterion_stands_once(
    planned, request_, check, wording, criteria
):
    program, _ = await planned(request_, proposing(wording, checks=[check]))
    assert (wordings(program)[-1], len(program.criteria)) == (wording, criteria)


async def test_a_second_check_of_one_kind_is_kept_and_a_repeat_is_not(planned):
    checks = [{"contains": "--force"}, {"contains": "--dry-run", "max_words": 50}]
    request = "Write on `--dry-run` in under 50 words. Mention `--force`."
    program, _ = await planned(request, proposal("apples", checks=checks))
    assert wordings(program) == [
        "has at most 49 words",
        'contains "--force"',
        'contains "--dry-run"',
        "It mentions apples",
    ]


@pytest.mark.parametrize("check", [{"command": "touch x"}, {"max_pages": 2}, "two pages"])
async def test_a_proposed_check_that_cannot_be_used_is_named(planned, check):
    program, (told,) = await planned(GERMAN, proposal(*FRUIT, checks=[check]))
    assert str(check) in told
    assert len(program.criteria) == len(FRUIT)


STRUCK = [{"rule": "valid_format", "why": "JSON is the subject."}, {"rule": "x", "why": "No such."}]


async def test_a_large_model_may_strike_a_reading_and_the_user_is_told(planned, server):
    request = "Explain dates as JSON. No semicolons."
    program, (told,) = await planned(request, proposal("apples", struck=STRUCK))
    assert wordings(program) == ['does not contain ";"', "It mentions apples"]
    assert program.output_format == "text"
    assert "JSON is the subject." in told
    assert "- valid_format: " in server.of("bootstrap")[0].prompt


@pytest.mark.parametrize(
    ("profile", "struck"),
    [("small", STRUCK), ("large", [{"rule": "valid_format"}]), ("large", None)],
)
async def test_a_reading_stands_against_a_small_model_or_a_strike_with_no_reason(
    planned, agent, profile, struck
):
    agent.models.profile = profile
    program, told = await planned("Explain dates as JSON.", proposal("apples", struck=struck))
    assert (program.criteria[0].name, told) == ("valid_format", [])


def test_the_command_shows_what_was_struck(cli, server):
    server.says("bootstrap", proposal("apples", struck=STRUCK))
    ran = cli("Explain dates as JSON.", "--dry-run")
    assert "JSON is the subject." in " ".join(ran.err.split())
