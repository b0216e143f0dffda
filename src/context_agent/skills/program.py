"""The program that improves an agent skill and loses nothing of it."""

from .._support.prompt_parts import paragraphs
from ..bootstrap.build_program import users_criterion
from ..checks import Keeps, Lines, SkillCheck
from ..checks.finding import clip
from ..constraints.requested_changes import KINDS, asked_to_change
from ..core.criteria import Criterion
from ..refine.program import ContextProgram

MOST_LINES = 499
_FORMAT = (
    Criterion(name="valid_frontmatter", check=SkillCheck(skill="frontmatter"), required=True),
    Criterion(name="valid_name", check=SkillCheck(skill="name"), required=True),
    Criterion(name="valid_description", check=SkillCheck(skill="description"), required=True),
    Criterion(name="links_exist", check=SkillCheck(skill="links")),
    Criterion(name="no_new_broken_links", check=SkillCheck(skill="new_links"), required=True),
    Criterion(name="under_500_lines", check=Lines(max_lines=MOST_LINES, count_blank=True)),
)
_KEPT = tuple(
    Criterion(name=f"keeps_{kind}", check=Keeps(keeps=kind), required=True) for kind in KINDS
)
_JUDGED = (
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
)
# A large judge would take a repeated rule for filler, and the criteria on keeping forbid its cut.
_NO_PADDING = Criterion(
    name="no_padding",
    pass_when="The skill has only sentences that help to do the task",
    fail_when="The skill has filler, such as platitudes. An order to the agent is never filler, "
    "even if it is repeated",
    must="lack",
)
_FOR_A_LARGE_JUDGE = (
    Criterion(
        name="no_guessing",
        pass_when="An agent can follow the skill without guessing: its steps come in the order in "
        "which they are needed, no two instructions conflict, and whatever decides an action is "
        "defined",
        fail_when="A capable agent could reasonably act in two different ways at some point, or "
        "learns too late that it should have done something else",
        must="be",
    ),
    Criterion(
        name="complete",
        pass_when="The skill says how to tell that each stage is done, what to report, and what "
        "to do in the situations that commonly arise in its task",
        fail_when="An expert in the task would add an instruction before letting an agent use it",
        must="be",
    ),
)


def skill_program(original: str, request: str | None = None) -> ContextProgram:
    """The rubric for a SKILL.md. Only what a request exempts depends on the original."""
    program = ContextProgram(
        name="improve-skill",
        request="Improve this skill, which an AI agent follows.",
        generator_instructions="You edit SKILL.md files. Change only what is at fault. "
        "Invent no commands, files or facts: build examples from what the skill says.",
        evaluator_instructions="Read it as an agent that must follow it with no other help.",
        mutator_instructions="Prefer small additions and cuts. Suggest no new commands or files.",
        input_role="draft",
        criteria=[*_FORMAT, *_KEPT, *_JUDGED],
    )
    return with_request(program, original, request)


def for_a_large_model(program: ContextProgram) -> ContextProgram:
    """The rubric, with what only a large model can judge, and leave to restructure the skill."""
    criteria = [_NO_PADDING if c.name == _NO_PADDING.name else c for c in program.criteria]
    return program.replace(
        criteria=[*criteria, *_FOR_A_LARGE_JUDGE],
        generator_instructions="You are an expert author of SKILL.md files, which AI agents "
        "follow to the letter. Keep every rule, name, command and link of the skill. Invent no "
        "commands, files or facts: build examples from what the skill says.",
        mutator_instructions="Suggest no new commands or files.",
    )


def with_request(program: ContextProgram, original: str, request: str | None) -> ContextProgram:
    """A copy that requires the request, and lets go of what it asks to change in the original."""
    if not request or not request.strip():
        return program
    asked = asked_to_change(original, request)

    def exempted(criterion: Criterion) -> Criterion:
        if not isinstance(check := criterion.check, Keeps):
            return criterion
        exempt = tuple(dict.fromkeys([*check.exempt, *asked[check.keeps]]))
        return criterion.model_copy(update={"check": Keeps(keeps=check.keeps, exempt=exempt)})

    return program.replace(
        request=paragraphs(program.request, request.strip()),
        criteria=[exempted(criterion) for criterion in program.criteria],
    ).with_criteria([users_criterion(request)])


def exemptions(program: ContextProgram) -> list[str]:
    """What the program's checks allow to change, one line each, such as "numbers: 30"."""
    return [
        f"{criterion.check.keeps.replace('_', ' ')}: {clip(' '.join(item.split()), 80)}"
        for criterion in program.criteria
        if isinstance(criterion.check, Keeps)
        for item in criterion.check.exempt
    ]
