import subprocess
import sys

import pytest
from pydantic import ValidationError

from context_agent.checks import CheckError, Finding, WrittenCheck, sandbox, splitting
from context_agent.checks.finding import Case


def written(body, parameters="text", **more):
    return WrittenCheck(code=f"def check({parameters}):\n    {body}", **more)


@pytest.mark.parametrize(
    ("returned", "passed", "reason", "distance"),
    [
        ("True", True, "the code returned True", 0),
        ("False, text", False, "Tea.", 1),
        ("Finding(passed=False, reason='far', distance=3)", False, "far", 3),
        ("Finding(passed=True, reason='fine', distance=3)", True, "fine", 0),
    ],
)
async def test_it_returns_what_a_python_check_returns(returned, passed, reason, distance):
    found = await written(f"return {returned}").run("Tea.", "")
    assert found == Finding(passed=passed, reason=reason, distance=distance)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("return 1", "returned 1"),
        ("return Finding(passed='no', reason='')", "Return a bool"),
        ("return Finding(passed=False, reason='', distance=float('nan'))", "Return a bool"),
        ("return text[99]", "IndexError.* in line 2"),
        ("return split_words(3)", "AttributeError"),
        ("import os; return bool(os.getenv('HOME'))", "not supported"),
        ("import socket", "No module"),
        ("import time; time.sleep(60)", "sleep limit"),
        ("return bool('a' * 10**10)", "memory limit"),
    ],
)
async def test_a_breach_or_an_exception_decides_nothing(body, named):
    with pytest.raises(CheckError, match=named):
        await written(body).run("Tea.", "")


@pytest.mark.parametrize(
    ("limit", "body"),
    [("SECONDS", "while True: pass"), ("SECONDS_IN_ALL", "while True: split_words(text * 99)")],
)
async def test_an_endless_check_is_stopped(monkeypatch, limit, body):
    monkeypatch.setattr(sandbox, limit, 0.05)
    with pytest.raises(CheckError, match="time limit"):
        await written(body).run("Tea.", "")


@pytest.mark.parametrize("use", ["read()", "write('x')"])
async def test_it_reaches_no_file(tmp_path, use):
    (path := tmp_path / "note.txt").write_text("mine")
    mode = "w" if "write" in use else "r"
    with pytest.raises(CheckError, match="PermissionError"):
        await written(f"return bool(open(text, {mode!r}).{use})").run(str(path), "")
    assert path.read_text() == "mine"


async def test_what_it_prints_stays_out_of_the_output(capfd):
    await written("print('noise'); return True").run("Tea.", "")
    assert capfd.readouterr() == ("", "")


TEXT = "# Tea\n\n“Well,” said Dr. Li — it's well-known. お茶。\n\n- café (hot)\n- 3.5 %"


@pytest.mark.parametrize(
    "unit", ["words", "sentences", "paragraphs", "bullets", "lines", "characters"]
)
async def test_it_counts_as_the_built_in_checks_do(unit):
    found = await written(f"return True, str(len(split_{unit}(text)))").run(TEXT, "")
    assert int(found.reason) == len(getattr(splitting, unit)(TEXT))


async def test_its_words_come_without_their_punctuation():
    found = await written("return True, ' '.join(split_words(text))").run(TEXT, "")
    assert found.reason == "Tea Well said Dr Li it's well-known お 茶 café hot 3.5"


@pytest.mark.parametrize(
    ("parameters", "said", "expected"),
    [
        ("text, draft", "draft", "old"),
        ("text, reference=''", "reference", "old"),
        ("text, limit='own'", "limit", "own"),
        ("text, reference, sources", "sources['a']", "fact"),
    ],
)
async def test_it_gets_what_it_asks_for(parameters, said, expected):
    check = written(f"return True, {said}", parameters)
    assert (await check.evaluate(Case("new", "old", {"a": "fact"}))).reason == expected


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("def check(text:", "line 1"),
        ("def test(text): return True", "must define"),
        ("def check(): return True", "must define"),
        ("def check(text, *, other): return True", "must define"),
    ],
)
def test_code_that_could_never_run_is_refused_when_it_is_read(code, named):
    with pytest.raises(ValidationError, match=named):
        WrittenCheck(code=code)


def test_the_sandbox_is_loaded_only_by_a_check_that_runs():
    script = (
        "import asyncio, sys, context_agent.cli, context_agent.agent\n"
        "check = context_agent.checks.WrittenCheck(code='def check(text): return True')\n"
        "print('pydantic_monty' in sys.modules, asyncio.run(check.run('', '')).passed)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False True\n"
