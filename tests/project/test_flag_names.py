"""Python and page users have no flags, so only `cli/` may name one."""

import ast
import re
from pathlib import Path

import context_agent

PACKAGE = Path(context_agent.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
OF_OTHER_PROGRAMS = {"--extra", "--force"}  # uv's, and an example in a prompt.


def flags_in(path):
    """The flags in its strings. A docstring reaches no user, and may name one."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    found = {flag for text in texts if isinstance(text, str) for flag in FLAG.findall(text)}
    return found - OF_OTHER_PROGRAMS


def test_no_string_outside_the_command_names_a_flag():
    modules = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    named = {
        name: flags
        for name, path in modules.items()
        if not name.startswith("cli/") and (flags := flags_in(path))
    }
    assert named == {}
    assert "--dry-run" in flags_in(modules["cli/refine.py"])
