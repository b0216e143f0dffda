import sys

import pytest
from pydantic import TypeAdapter

from context_agent._support.errors import InputError
from context_agent.checks import Check, CheckError, Finding, PythonCheck

CHECK = TypeAdapter(Check)


async def differs(text, reference):
    return text != reference, "compared"


@pytest.mark.parametrize(
    ("function", "passed"),
    [
        (str.islower, True),
        (lambda text, limit=2: len(text) < limit, False),
        (lambda text, reference="": reference == "source", True),
        (differs, True),
        (lambda text: Finding(passed=False, reason="no"), False),
    ],
)
async def test_a_bare_function_is_a_check(function, passed):
    assert (await CHECK.validate_python(function).run("text", "source")).passed is passed


@pytest.mark.parametrize(
    "function",
    [
        lambda text: 1 / 0,
        lambda text: None,
        lambda text: "no",
        sys.exit,
        lambda text: next(iter("")),
    ],
)
async def test_a_function_that_raises_or_returns_nonsense_is_undecided(function):
    with pytest.raises(CheckError):
        await PythonCheck(python=function).run("text", "")


@pytest.mark.parametrize("source", ["house_rules", "house_rules.py"])
async def test_a_name_is_imported_on_loading_and_never_before(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "house_rules.py").write_text("open('ran', 'w').close()\nok = lambda text: True")
    check = CHECK.validate_python({"python": f"{source}:ok"})
    check.describe()
    assert not (tmp_path / "ran").exists()
    check.load()
    assert (tmp_path / "ran").exists()
    assert (await check.run("", "")).passed


@pytest.mark.parametrize("name", ["gone:f", "gone.py:f", "os:gone", "os:sep", "os:getcwd"])
def test_a_name_that_cannot_be_used_is_bad_input(name):
    with pytest.raises(InputError, match=name):
        PythonCheck(python=name).load()


def test_a_function_is_saved_by_name():
    assert PythonCheck(python=differs).model_dump() == {"python": f"{__name__}:differs"}
