import json

import pytest

from context_agent import ContextProgram, Criterion
from context_agent.refine.edits import Edit, apply, guided

DRAFT = "one two\nthree two\naaa\n"
LONG = "".join(f"Line {n} says something.  \n" for n in range(200))


def edits(*pairs):
    return json.dumps({"edits": [{"search": a, "replace": b} for a, b in pairs]})


def wanting(word, **fields):
    criteria = [Criterion(name="c", check={"contains": word})]
    return ContextProgram(name="p", criteria=criteria, candidates=1, **fields)


@pytest.mark.parametrize(
    ("pairs", "text", "refusal"),
    [
        ([("three", "3"), ("one", "three")], "three two\n3 two\naaa\n", ""),
        ([("two", "2")], DRAFT, "more than once"),
        ([("aa", "b")], DRAFT, "more than once"),
        ([("", "b")], DRAFT, "more than once"),
        ([("One", "1")], DRAFT, "does not stand"),
        ([("one two", "uno dos"), ("two\nthree", "x")], "uno dos\nthree two\naaa\n", "overlaps"),
        ([("one two\n", ""), ("AAA", "AAA one two")], DRAFT, "does not stand"),
    ],
)
def test_an_edit_applies_only_where_it_matches_exactly_once(pairs, text, refusal):
    edited, refusals = apply(DRAFT, [Edit(search=a, replace=b) for a, b in pairs])
    assert (edited, len(refusals)) == (text, bool(refusal))
    assert refusal in "".join(refusals)


@pytest.mark.parametrize(
    ("draft", "additions", "text"),
    [
        ("a: 1\nb: 2\n", [("a:", "x: 0"), ("a: 1\n", "y: 0")], "a: 1\nx: 0\ny: 0\nb: 2\n"),
        ("One.\n\nTwo.\n", [("One", "New."), ("Two", "End.")], "One.\n\nNew.\n\nTwo.\n\nEnd.\n"),
        ("One.", [("One", "\nNew.\n")], "One.\nNew."),
    ],
)
def test_an_addition_goes_below_its_line_and_is_spaced_like_its_neighbours(draft, additions, text):
    assert apply(draft, [Edit(search=a, add=b) for a, b in additions]) == (text, [])


def test_an_edit_that_says_nothing_is_no_cut():
    assert apply(DRAFT, [Edit(search="one")])[0] == DRAFT


def test_a_small_model_mends_each_fault_at_one_of_the_lines_that_stand_once():
    schema = guided("---\n  a b\n\nb\n---\nc\n", ["too long", "too dull"])
    asked = [
        edit["anyOf"][0]["properties"] for edit in schema["properties"]["edits"]["prefixItems"]
    ]
    assert [edit["fault"]["enum"] for edit in asked] == [["too long"], ["too dull"]]
    assert [edit["search"]["enum"] for edit in asked] == [["a b", "c"]] * 2


def test_an_edit_that_the_grammar_cut_off_is_refused():
    text, [refusal] = apply("One.", [Edit(search="One.", add="Half a sen")], cut_at=10)
    assert (text, "too long a new text" in refusal) == ("One.", True)


async def test_a_long_draft_is_edited_and_a_refusal_is_fed_back(agent, server):
    server.says("generator", edits(("says", "sings")), edits(("Line 7 says", "Line 7 sings")))
    result = await agent.run_program(wanting("sings"), LONG)
    assert result.best_output == LONG.replace("Line 7 says", "Line 7 sings")
    assert "'says' stands in the draft more than once" in server.of("generator")[1].prompt


@pytest.mark.parametrize(
    ("mode", "draft", "edited"),
    [("auto", DRAFT, False), ("edit", DRAFT, True), ("rewrite", LONG, False)],
)
async def test_the_mode_overrides_the_size(agent, server, mode, draft, edited):
    await agent.run_program(wanting("x", mode=mode, max_cycles=1), draft)
    assert ('"edits"' in server.calls[0].system) == edited


async def test_after_a_rewrite_loses_a_part_the_draft_is_edited(agent, server):
    server.says("generator", "Hello. We sell apples.", edits(("Hello", "Apples for")))
    kept = Criterion(name="kept", check={"keeps": "placeholders"}, required=True)
    result = await agent.run_program(wanting("Apples").with_criteria([kept]), "Hello {name}.")
    assert result.best_output == "Apples for {name}."


def test_what_no_edit_touches_stays_byte_for_byte(cli, server, tmp_path):
    before = ("Café crème, à la carte.\r\n" + LONG.replace("\n", "\r\n", 120)).encode("cp1252")
    (tmp_path / "a.txt").write_bytes(before)
    server.says("generator", edits(("Line 7 says", "Line 7 says apples pears plums")))
    assert cli("Improve this list", "--input", "a.txt", "--output", "b.txt").code == 0
    assert (tmp_path / "b.txt").read_bytes().replace(b" apples pears plums", b"") == before
