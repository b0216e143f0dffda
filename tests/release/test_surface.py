"""Nothing that the first release made public has gone. Additions are fine."""

import pytest
from release import surface
from release.snapshot import FIXTURES

from context_agent import ContextAgent


def released(name):
    return (FIXTURES / "surface" / f"{name}.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", ["python", "commands", "variables", "temporal"])
def test_every_name_is_still_there(name):
    assert surface.broken(released(name), getattr(surface, name)()) == []


def test_a_new_store_has_every_table_and_column(tmp_path):
    assert surface.broken(released("sql"), surface.sql(tmp_path / "new.db")) == []


def test_every_json_output_has_its_fields(cli, recorded):
    assert surface.broken(released("json"), surface.json_fields(cli)) == []


def test_the_version_flag_prints_the_version(cli):
    assert cli("--version").out.startswith("context-agent ")


@pytest.mark.parametrize(
    ("changed", "fact"),
    [
        (lambda self, input_text, program: None, "gone: {}: takes program at position 1"),
        (lambda self, program, text=None: None, "gone: {}: takes input_text by name"),
        (lambda self, program, input_text: None, "new: {}: input_text is required"),
        (None, "gone: {}"),
    ],
)
def test_a_changed_method_is_noticed(monkeypatch, changed, fact):
    monkeypatch.setattr(ContextAgent, "run_program", changed)
    problems = surface.broken(released("python"), surface.python())
    assert fact.format("ContextAgent.run_program") in problems


def test_a_new_method_is_no_break(monkeypatch):
    before = list(surface.python())
    monkeypatch.setattr(ContextAgent, "rehearse", lambda self, program: None, raising=False)
    assert surface.broken(before, surface.python()) == []
