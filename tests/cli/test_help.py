import runpy
import subprocess
import sys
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


def test_help_does_not_load_the_library():
    loaded = "import sys, context_agent.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()
    assert {"pydantic", "pydantic_ai", "sqlalchemy"} & set(modules) == set()
