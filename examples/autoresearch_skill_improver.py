"""Improve a skill with a rubric built by hand, as `context-agent improve-skill` does.

    python examples/autoresearch_skill_improver.py [path/to/SKILL.md] [--model MODEL]

The new text goes to standard output, and the verdicts to standard error.
"""

import argparse
import asyncio
import sys
from pathlib import Path

from context_agent import ContextAgent, ContextProgram, Criterion, InputError

SAMPLE = Path(__file__).parent / "sample_inputs" / "commit-message" / "SKILL.md"
KEPT = "name frontmatter code_blocks commands links placeholders numbers rules"

PROGRAM = ContextProgram(
    name="improve-skill",
    request="Improve this skill, which an AI agent follows.",
    generator_instructions="You edit SKILL.md files. Change only what is at fault. "
    "Invent no commands, files or facts: build examples from what the skill says.",
    evaluator_instructions="Read it as an agent that must follow it with no other help.",
    mutator_instructions="Prefer small additions and cuts. Suggest no new commands or files.",
    criteria=[
        # Code decides these. A required pass is never given up for other passes.
        Criterion(name="valid_frontmatter", check={"skill": "frontmatter"}, required=True),
        Criterion(name="valid_name", check={"skill": "name"}, required=True),
        Criterion(name="valid_description", check={"skill": "description"}, required=True),
        Criterion(name="links_exist", check={"skill": "links"}),
        Criterion(name="no_new_broken_links", check={"skill": "new_links"}, required=True),
        Criterion(name="under_500_lines", check={"max_lines": 499, "count_blank": True}),
        *(
            Criterion(name=f"keeps_{kind}", check={"keeps": kind}, required=True)
            for kind in KEPT.split()
        ),
        # A model judges these.
        Criterion(
            name="clear_trigger",
            pass_when="The description says what the skill does and in which situations to use it",
            fail_when="The description is vague, or names no situation in which to use the skill",
        ),
        Criterion(
            name="concrete_steps",
            pass_when="The skill gives its steps as direct orders that name an action",
            fail_when='The skill gives vague advice, such as "consider" or "ensure"',
            must="be",
        ),
        Criterion(
            name="has_example",
            pass_when="The skill shows a worked example with real values",
            fail_when="The skill shows no example, or only an empty template",
        ),
        Criterion(
            name="covers_edge_cases",
            pass_when="The skill says what to do when a step fails or a case is unclear",
            fail_when="The skill says nothing about failures or unclear cases",
        ),
        Criterion(
            name="no_padding",
            pass_when="The skill has only sentences that help to do the task",
            fail_when="The skill has filler, such as platitudes or repetition",
            must="lack",
        ),
        Criterion(
            name="keeps_meaning",
            pass_when="The skill has the original's rules and is in the same language, "
            "apart from requested changes",
            fail_when="The skill drops or contradicts a rule of the original, "
            "or is in another language",
            required=True,
            must="be",
            against="draft",
        ),
    ],
)


async def improve(skill: str, path: Path, model: str | None) -> None:
    # The name tells the checks in which folder to look for linked files.
    result = await ContextAgent(model).run_program(PROGRAM, input_text=skill, input_name=str(path))
    for verdict in result.verdicts:
        print(f"{verdict.status:5} {verdict.criterion}: {verdict.reason}", file=sys.stderr)
    print(f"{result.best_score}/{result.max_score}, {result.stop_reason}", file=sys.stderr)
    print(result.best_output, end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Improve a skill.")
    parser.add_argument("path", nargs="?", type=Path, default=SAMPLE)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    try:
        skill = arguments.path.read_text(encoding="utf-8-sig")
        asyncio.run(improve(skill, arguments.path, arguments.model))
    except (InputError, OSError) as error:
        sys.exit(str(error))
