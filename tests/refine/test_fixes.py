import pytest

from context_agent import ContextProgram, Criterion
from context_agent.refine.fixes import mended

IN_QUOTES = [{"starts_with": '"'}, {"ends_with": '"'}]


def criteria(checks):
    return [Criterion(name=f"rule_{n}", check=check) for n, check in enumerate(checks)]


@pytest.mark.parametrize(
    ("checks", "text", "expected"),
    [
        ([{"case": "lower"}], "Rent is due.", "rent is due."),
        ([{"not_contains": ","}], 'Hi Al,\n"Red, ripe," I said', 'Hi Al\n"Red ripe" I said'),
        ([{"not_contains": ["!", "—"]}], "Rain—at last!! Good!", "Rain - at last. Good."),
        (IN_QUOTES, "Rent is due.", '"Rent is due."'),
        ([{"starts_with": "Good day."}], "Rent is due.", "Good day.\n\nRent is due."),
        ([{"case": "upper"}, {"ends_with": "Thank you."}], "Pay.", "PAY.\n\nTHANK YOU."),
    ],
)
def test_code_mends_a_fault_of_form_and_says_so(checks, text, expected):
    candidate = mended(text, criteria(checks))
    assert (candidate.text, len(candidate.mended)) == (expected, len(checks))


@pytest.mark.parametrize(
    ("checks", "text"),
    [
        (IN_QUOTES, '"Rent is due."'),
        ([{"not_contains": [",", "!", "—"]}], "Take 1,5 mg 9—5 if x != 5!"),
        ([{"not_contains": "cheap"}], "It is cheap, too."),
        ([{"case": "upper"}], "See https://example.com/Rent"),
        ([{"case": "lower"}], "Dear {Name}"),
        ([{"starts_with": "Dear"}], "Rent is due."),
        ([{"ends_with": "Thank you."}], "Thank you! Rent is due."),
    ],
)
def test_what_a_change_could_spoil_is_left_to_the_writer(checks, text):
    candidate = mended(text, criteria(checks))
    assert (candidate.text, candidate.mended) == (text, ())


async def test_a_mend_costs_no_call_and_the_result_tells_of_it(agent, server):
    server.says("generator", "Rent is due.")
    program = ContextProgram(name="n", criteria=criteria([{"case": "upper"}]), candidates=1)
    result = await agent.run_program(program)
    assert (result.best_output, result.passed, result.usage.calls) == ("RENT IS DUE.", True, 1)
    assert result.notes == ("Code changed the model's text to meet rule_0.",)


@pytest.mark.parametrize(("output_format", "draft"), [("code", None), ("text", "Pay up.")])
async def test_code_and_drafts_are_never_mended(agent, server, output_format, draft):
    server.says("generator", "Rent is due.")
    rules = criteria([{"case": "upper"}])
    program = ContextProgram(name="n", criteria=rules, output_format=output_format, max_cycles=1)
    assert not (await agent.run_program(program, draft)).passed
