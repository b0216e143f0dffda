import os
import runpy
from pathlib import Path

import pytest

from context_agent import ContextProgram
from context_agent.checks.keeping import items_of
from context_agent.files.skill import repaired
from context_agent.files.skill_folders import find_skills
from context_agent.skills.program import exemptions, skill_program

# Read on import: each test runs without our variables.
REAL_SKILLS = os.environ.get("CONTEXT_AGENT_TEST_SKILLS")
SKILL = """\
---
name: ship
description: Ships.
license: MIT
---
## Setup

The timeout is 30 seconds. Try 60 times. See [a](a.md) and https://b.test.

## Release

Never force-push to main. Always sign the tag with `git tag -s`.

```
ship --wait 30
```
"""
BLOCK, PUSH = "code blocks: ship --wait 30", "rules: Never force-push to main."
SIGN = "rules: Always sign the tag with `git tag -s`."


@pytest.mark.parametrize(
    ("request_", "exempt"),
    [
        ("Raise the timeout from 30 to 60", [BLOCK, "numbers: 30"]),
        ("Set the timeout to 45.", [BLOCK, "numbers: 30"]),
        ("Change 60 to 5 and keep the numbers", ["numbers: 60"]),
        ("remove all links", ["links: a.md", "links: https://b.test"]),
        ("Remove all links except https://b.test.", ["links: a.md"]),
        ("Drop the rule about force-pushing, but keep the links", [PUSH]),
        ('Delete "Never force-push to main"', [PUSH]),
        ("Remove the Release section", [BLOCK, "commands: git tag -s", "numbers: 30", PUSH, SIGN]),
        ("Replace the code block in the Release section", [BLOCK, "numbers: 30"]),
        ("Rename it to sail", ["name: ship"]),
        ("I want to change the license to BSD", ["frontmatter: license: MIT"]),
        ("Keep the links", []),
        ("Do not change or remove the 30", []),
        ("Shorten it without removing the rules", []),
        ("Don't remove the Release section", []),
        ("Remove padding from the Release section", []),
        ("Remove the padding, and 30 must stay", []),
        ("Add an example that waits 30 seconds", []),
    ],
)
def test_only_what_a_request_asks_to_change_is_exempt(request_, exempt):
    program = skill_program(SKILL, request_)
    assert exemptions(program) == exempt
    assert program.criteria[-1].required
    assert program.request.endswith(request_)


def test_the_program_is_ordinary_data_that_runs_no_code():
    program = skill_program(SKILL, "Raise 30 to 45")
    saved = program.model_dump_json(exclude_defaults=True)
    assert ContextProgram.model_validate_json(saved) == program
    assert not any(c.check.runs_code for c in program.criteria if c.check)


def test_the_example_builds_the_same_program():
    example = runpy.run_path(Path(__file__).parents[2] / "examples/autoresearch_skill_improver.py")
    assert example["PROGRAM"] == skill_program(example["SAMPLE"].read_text())


async def test_real_skills_pass_as_they_are_and_fail_when_they_lose_something():
    if not REAL_SKILLS:
        pytest.skip("set CONTEXT_AGENT_TEST_SKILLS to a folder of valid skills")
    for path in find_skills(Path(REAL_SKILLS)):
        text = path.read_text(encoding="utf-8-sig")
        assert repaired(text, path.parent.name) == text
        required = [c for c in skill_program(text).criteria if c.check and c.required]
        checks = {c.name: c.check.for_input(path) for c in required}
        for name, check in checks.items():
            assert (await check.run(text, text)).passed, (path, name)
        for kind in ("rules", "code_blocks", "placeholders", "commands", "links"):
            for item in [item for item in items_of(kind, text) if item in text][:2]:
                finding = await checks[f"keeps_{kind}"].run(text.replace(item, "x"), text)
                assert not finding.passed, (path, item)


@pytest.mark.parametrize(("lines", "passed"), [(499, True), (500, False), (804, False)])
async def test_blank_lines_count_towards_a_skills_length(lines, passed):
    [check] = [c.check for c in skill_program(SKILL).criteria if c.name == "under_500_lines"]
    finding = await check.run("".join("\n" if n % 2 else "Step.\n" for n in range(lines)), "")
    assert (finding.passed, finding.reason.split(",")[0]) == (passed, f"{lines} lines")
