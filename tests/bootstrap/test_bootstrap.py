import pytest
from scripted import FRUIT, proposal

from context_agent import RunPaused
from context_agent.bootstrap.build_program import bootstrap, users_criterion
from context_agent.engine.policy import Input


def forms(program):
    checks = [criterion.check for criterion in program.criteria if criterion.check]
    return [check.model_dump(mode="json", exclude_defaults=True) for check in checks]


def names(program):
    return [criterion.name for criterion in program.criteria]


async def test_an_explicit_rule_becomes_a_check_and_is_not_judged_as_well(agent, server):
    repeat = {"name": "n", "pass_when": "It is under 120 words", "fail_when": "It is too long"}
    server.says("bootstrap", proposal("apples").replace("[", f"[{repeat},".replace("'", '"'), 1))
    program = await agent.bootstrap("Write a note about fruit in under 120 words.")
    assert (forms(program), names(program)[1:]) == ([{"max_words": 119}], ["apples"])


@pytest.mark.parametrize(
    ("prompt", "said", "role", "guard"),
    [
        ("Improve this note", "material", "draft", "keeps_meaning"),
        ("Write a summary of this", "draft", "material", "facts_supported"),
        ("Something for the board, please", "material", "material", "facts_supported"),
    ],
)
async def test_the_input_gets_a_role_and_a_required_guard(agent, server, prompt, said, role, guard):
    server.says("bootstrap", proposal(*FRUIT, input_role=said))
    program = await agent.bootstrap(prompt, "A note.")
    assert (program.input_role, program.criteria[-1].name) == (role, guard)
    assert program.criteria[-1].required


async def test_the_user_has_the_last_word_on_the_role(agent):
    program = await agent.bootstrap("Improve this note", "A note.", input_role="material")
    assert program.input_role == "material"


@pytest.mark.parametrize(
    ("prompt", "text", "checked"),
    [
        ("Harden this manifest", "a: 1", True),
        ("Harden this manifest", "a: {{ .Values.a }\nb: [", False),
        ("Fix this manifest", "a: [1", True),
        ("Rework it as JSON", "a: 1", False),
    ],
)
async def test_a_draft_must_stay_valid_in_its_format(agent, prompt, text, checked):
    program = await agent.bootstrap(prompt, text, input_name="app.yaml")
    assert ({"valid": "yaml"} in forms(program)) == checked


async def test_there_are_at_most_eight_criteria_unless_the_request_lists_more(agent, server):
    server.says("bootstrap", proposal(*"abcdefghijkl"))
    assert len((await agent.bootstrap("Improve this note", "A note.")).criteria) == 8
    listing = "Write a plan that covers:\n" + "".join(f"- topic {c}\n" for c in "abcdefghij")
    assert len((await agent.bootstrap(listing)).criteria) == 10


async def test_criteria_that_say_nothing_are_refused_after_a_second_try(agent, server):
    server.says(
        "bootstrap", '{"criteria": [{"name": "a", "pass_when": "True", "fail_when": "False"}]}'
    )
    with pytest.raises(RunPaused, match="no usable criteria"):
        await agent.bootstrap("Write about fruit")
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    ("words", "basis"),
    [
        ("Keep it under 50 words", "checked"),
        ("Keep it under 50 words and sound cheerful", "asserted"),
        ("Mention the refund period", "quoted"),
        ("Do not mention prices", "asserted"),
    ],
)
def test_a_users_own_criterion_is_required_and_decided_as_firmly_as_it_can_be(words, basis):
    criterion = users_criterion(words)
    assert (criterion.required, criterion.basis) == (True, basis)


@pytest.mark.parametrize(
    ("prompt", "text", "kept"),
    [
        ("Improve this prompt", "Write to {email}.", True),
        ("Improve this prompt", "Write to us.", False),
        ("Improve this and fill in the blanks", "Write to {email}.", False),
    ],
)
async def test_code_keeps_a_drafts_placeholders(agent, prompt, text, kept):
    assert ({"keeps": "placeholders"} in forms(await agent.bootstrap(prompt, text))) == kept


async def test_criteria_for_many_inputs_copy_no_value_of_the_sample(agent, server):
    server.says("bootstrap", proposal("dose", "40 mg", "Ada Quill", "2 visits", "Home Care"))
    sample = Input(text="Home Care\nPatient: Ada Quill, 40 mg daily, 2 visits.")

    def work(run):
        return bootstrap(run, "Improve this note. Plan 2 visits.", sample, for_many=True)

    program = await agent.perform(work, {})
    assert [c.name for c in program.criteria if not c.required] == ["dose", "2_visits", "home_care"]
    assert "- 40\n- Ada Quill" in server.of("bootstrap")[1].prompt


async def test_a_small_model_is_held_to_the_users_demands_in_their_own_words(agent):
    agent.models.profile = "small"
    request = "Write an ad. I sell pears. Use at most 50 words. Do not sound pushy."
    program = await agent.bootstrap(request)
    assert [(c.wording, c.required) for c in program.criteria] == [
        ("has at most 50 words", True),
        ("Do not sound pushy.", False),
        ("It mentions apples", False),
    ]


async def test_a_result_that_must_parse_is_taken_out_of_its_fence(agent):
    assert (await agent.bootstrap("List three fruits as JSON")).output_format == "code"
