"""Asking a model for the criteria that code cannot read from a request."""

import re
from typing import Annotated

from pydantic import BaseModel, JsonValue, OnErrorOmit, StringConstraints

from .._support.errors import ModelFault
from .._support.prompt_parts import framed, listed, paragraphs
from ..core.criteria import Criterion
from ..core.program import InputRole
from ..core.quotations import numbers_only_in
from ..engine.policy import Input
from ..engine.run import Run
from ..models.replies import Reply
from ..models.schemas import Schema, choice, opening_with, record, several, string

# Asked for criteria outright, a small model makes up rules, such as a shebang in a Dockerfile, or
# lists what a draft has already. So each criterion begins with something concrete to hold on to:
# an example of it for a new text, and a flaw for a draft.
INSTRUCTIONS = """\
You are a senior expert. {aim} Follow each with a criterion that a reader of the result can mark \
PASS or FAIL. Each is about a different concrete thing, never a vague quality such as "is \
clear".

Answer with one line of JSON. For {sample}:
{{"name": "shut-off-notice", "result": "text", "criteria": [\
{{"{lead}": "{first}", "name": "gives_hours", \
"pass_when": "It says when the water stops and returns", \
"fail_when": "It leaves the start or the end time open", "must": "have"}}, \
{{"{lead}": "{second}", "name": "says_how_to_prepare", \
"pass_when": "It tells tenants what to do beforehand", \
"fail_when": "It gives no advice on preparing", "must": "have"}}], \
"generator_instructions": "You write short, practical notices.", \
"evaluator_instructions": "Read it as a tenant in a hurry.", \
"mutator_instructions": "Put missing facts before style."}}

result: "code" for a file of code or configuration, else "text".
must: "have" if one passage can show it, "lack" if something must be absent, "be" if it must \
hold throughout."""
FROM_EXAMPLES = {
    "aim": "List the essentials of an excellent result for the request: what professionals "
    "always get right and beginners forget, for correctness, safety and completeness. For each, "
    "give a short example of how it would read in the result.",
    "sample": '"Write a notice of a water shut-off"',
    "lead": "example",
    "first": "No water from 9:00 to 13:00",
    "second": "Fill a kettle beforehand",
}
FROM_FLAWS = {
    "aim": "Find the worst flaws of the input, as the request sees them: what is vague, wrong, "
    "unsafe or missing. The result will be a version without them.",
    "sample": '"Improve this notice" and the input "Water is off tomorrow for a while."',
    "lead": "flaw",
    "first": "'for a while' is vague",
    "second": "no advice is given",
}

ROLE = """\
Begin the JSON with "input_role": "draft" if the result is a better version of the input, or \
"material" if the result is a new text that is written from it."""
EVALUATE = """\
The input itself will be marked, so word each criterion as what a good document of its kind has."""
SAMPLE = """\
The input is one of many, so word each criterion as what every good document of its kind has."""
REUSABLE = "The criteria must suit any input of this kind, so copy no names or values into them."
# Without this, a review's criteria demand that what it reviews is sound, and the writer says so.
REPORTS = """\
The writer will find the facts, and they may be good or bad news. Word each criterion as a \
question that the request asks the result to answer, such as "It says whether each bill is paid". \
Take nothing from the request's samples, name no tool, and ask for nothing more."""
QUESTION_WORDS = "whether", "what", "which", "when", "where", "who", "why", "how"
"""A small model follows `REPORTS` only when its grammar holds it to these."""
CHECKS = """\
If the request states a literal or a number that code could check, and it is not checked yet, \
add "checks": a list of JSON strings such as "{\\"contains\\": \\"--force\\"}", with contains, \
not_contains, starts_with, ends_with, or min_ or max_ and one of words, characters, sentences, \
lines, paragraphs, bullets. Otherwise leave that list empty."""
_ABOUT_THE_INPUT = {
    None: ROLE,
    "draft": "",
    "material": "The result is written from the input.",
}

EXCERPT = 3000
"""Criteria describe a kind of input, and its first characters are enough to tell the kind."""
GLIMPSE = 300
"""Shown more than this, a small model turns whatever the input has into criteria."""

_FIGURE = re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+ [A-Z][a-z]+")

Sentence = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"\S+\s+\S+|[^\x00-\u2e7f]")
]


class ProposedCriterion(BaseModel):
    name: str
    pass_when: Sentence
    fail_when: Sentence
    must: str = "have"


class Proposal(BaseModel):
    """What the model answers, read leniently: only its criteria are indispensable."""

    criteria: list[OnErrorOmit[ProposedCriterion]]
    name: str = ""
    input_role: str = "draft"
    result: str = "text"
    generator_instructions: str = ""
    evaluator_instructions: str = ""
    mutator_instructions: str = ""
    checks: list[JsonValue] = []


class _Unchecked(BaseModel):
    """Any JSON object, for telling the user what was wrong with it."""

    criteria: JsonValue = None


def is_small(run: Run) -> bool:
    return run.fixed("bootstrap/small", run.models["bootstrap"].small)


async def propose(
    run: Run,
    request: str,
    given: Input,
    rules: list[Criterion],
    count: range,
    role: InputRole | None,
    eval_only: bool,
    for_many: bool,
    reports: bool,
) -> Proposal:
    may_check = not is_small(run)
    approach = FROM_FLAWS if given.text and role == "draft" else FROM_EXAMPLES
    shown = EXCERPT if may_check or approach is FROM_FLAWS else GLIMPSE
    excerpt = given.text[:shown] + "\n[...]" * (len(given.text) > shown)
    about = EVALUATE if eval_only else paragraphs(_ABOUT_THE_INPUT[role], SAMPLE * for_many)
    objection = ""
    prompt = paragraphs(
        framed("input", excerpt),
        framed("request", request),
        listed(
            "These are checked already, so write no criterion about them:",
            [r.wording for r in rules],
        ),
        paragraphs(about, REUSABLE) if given.text else "",
        REPORTS if reports else "",
        CHECKS if may_check else "",
        _how_many(count),
    )
    for attempt in (1, 2):
        reply = await run.ask(
            f"bootstrap/{attempt}",
            "bootstrap",
            INSTRUCTIONS.format_map(approach),
            paragraphs(prompt, objection),
            answer_tokens=(400 + 150 * count[-1]) * attempt,
            schema=_schema(
                count,
                approach["lead"],
                asks_role=role is None,
                may_check=may_check,
                reports=reports,
            ),
        )
        proposal = reply.parse(Proposal) or Proposal(criteria=[])
        sample = excerpt if for_many else ""
        copied = [
            _copied(f"{c.pass_when} {c.fail_when}", sample, request) for c in proposal.criteria
        ]
        criteria = [c for c, values in zip(proposal.criteria, copied, strict=True) if not values]
        if criteria and (attempt == 2 or not any(copied)):
            checks = proposal.checks if may_check else []
            return proposal.model_copy(update={"criteria": criteria, "checks": checks})
        objection = listed(
            "These belong to this one input, so leave them out:",
            sorted({value for values in copied for value in values}),
        )
    why = "they fit one input only" if objection else _why_unusable(reply)
    raise ModelFault(
        f"{reply.model} proposed no usable criteria: {why}.",
        "Try another {model}.",
        "You can also write the criteria yourself, in a {program}.",
    )


def _why_unusable(reply: Reply) -> str:
    if reply.defect:
        return reply.defect
    if (said := reply.parse(_Unchecked)) is None:
        return "its answer was not JSON"
    if not isinstance(said.criteria, list) or not said.criteria:
        return "its answer was JSON, but listed no criteria"
    listed = len(said.criteria)
    return f"it listed {listed}, but none had a name, a pass condition and a fail condition"


def _how_many(count: range) -> str:
    if count[-1] == 1:
        return "Give the one most important criterion."
    number = f"{count[0]} to {count[-1]}" if len(count) > 1 else count[0]
    return f"Give {number} criteria, the most important first."


def _copied(wording: str, sample: str, request: str) -> list[str]:
    """The numbers and full names that a wording has from the sample, and not from the request."""
    values = _FIGURE.findall(wording)
    values = [v for v in values if not numbers_only_in(v, sample) and numbers_only_in(v, request)]
    # A name follows other words on its line, which a heading does not.
    names = [n for n in _NAME.findall(wording) if re.search(rf"\w[:.,]? {n}", sample)]
    return values + [name for name in names if name.casefold() not in request.casefold()]


def _schema(count: range, lead: str, *, asks_role: bool, may_check: bool, reports: bool) -> Schema:
    def wording(start: str) -> Schema:
        questions = [f"{start} {word} " for word in QUESTION_WORDS]
        return opening_with(questions, 240) if reports and not may_check else string(240)

    criterion = record(
        {
            lead: string(100),
            "name": string(40),
            "pass_when": wording("It says"),
            "fail_when": wording("It does not say"),
            "must": choice("have", "lack", "be"),
        }
    )
    return record(
        {
            **({"input_role": choice("draft", "material")} if asks_role else {}),
            "name": string(40),
            "result": choice("text", "code"),
            "criteria": several(criterion, count[0], count[-1]),
            "generator_instructions": string(400),
            "evaluator_instructions": string(300),
            "mutator_instructions": string(300),
            **({"checks": several(string(200), 0, 4)} if may_check else {}),
        }
    )
