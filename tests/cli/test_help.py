import runpy
from pathlib import Path

import typer

from context_agent.cli import NAMES, commands, refine

DOCS = Path(__file__).parents[2] / "docs"


def test_the_command_reference_is_current():
    generated = runpy.run_path(str(DOCS / "write_commands.py"))["page"]()
    is_current = (DOCS / "commands.md").read_text("utf-8") == generated
    assert is_current, "Run `uv run python docs/write_commands.py`."


def test_every_command_is_reached_and_named_in_the_main_help():
    assert set(NAMES) == set(typer.main.get_command(commands).commands)
    assert [name for name in NAMES if name not in refine.EPILOG] == []
