"""From a request to a program. Code reads the rules that it is sure of; a model words the rest."""

import json
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import BaseModel, JsonValue, OnErrorOmit, StringConstraints, ValidationError

from .checks import Valid
from .criteria import Criterion
from .errors import InputError, ModelFault
from .events import Working
from .framing import framed, listed, paragraphs
from .models.endpoint import estimate_tokens
from .models.schemas import Schema, choice, record, several, string
from .program import ContextProgram, InputRole, with_unique_names
from .rules import is_grounded, read_rules
from .run import Run
from .task import Input

# Asked for criteria outright, a small model makes up rules, such as a shebang in a Dockerfile, or
# lists what a draft has already. So each criterion begins with something concrete to hold on to:
# an example of it for a new text, and a flaw for a draft.
INSTRUCTIONS = """\
You are a senior expert. {aim} Follow each with a criterion that a reader of the result can mark \
PASS or FAIL. Each is about a different concrete thing, never a vague quality such as "is \
clear", and demands no version or figure that the request leaves open.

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
    "aim": "List what professionals get right and beginners get wrong in the result of the "
    "request. Begin with the one part that makes it work for its particular purpose, then go on "
    "to safety and reliability. For each, give a short example of how it would read.",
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
The input itself is the result that will be marked. What does an excellent document of its kind \
have, whether or not this one does?"""
REUSABLE = "The criteria must suit any input of this kind, so copy no names or values into them."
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

KEEPS_MEANING = Criterion(
    name="keeps_meaning",
    pass_when="The text keeps the purpose and the facts of the original, "
    "apart from the changes that were requested",
    fail_when="The text drops or contradicts something important in the original",
    required=True,
    must="be",
    against="draft",
)
FACTS_SUPPORTED = Criterion(
    name="facts_supported",
    pass_when="Every specific fact in the text comes from the material or the request",
    fail_when="The text states a name, number or event that the material does not give, "
    "or contradicts the material",
    required=True,
    must="be",
    against="sources",
)

FEWEST, MOST = 3, 6
EXCERPT = 3000
"""Criteria describe a kind of input, and its first characters are enough to tell the kind."""
GLIMPSE = 300
"""Shown more than this, a small model turns whatever the input has into criteria."""
_FORMATS = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".py": "python"}
_LISTED_RULE = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+\S|\b(?:must|should|never)\b", re.MULTILINE)
_IMPROVES = re.compile(
    r"\W*(?:please )?(?:improve|optimi[sz]e|harden|fix|repair|refactor|polish|proofread|tighten"
    r"|shorten|simplify|edit|revise|clean up|correct) (?:this|the|my|our|these|it)\b",
    re.IGNORECASE,
)
_WRITES_ABOUT = re.compile(
    r"\W*(?:please )?(?:summari[sz]e|extract|list|explain|describe|translate|convert"
    r"|(?:write|draft|create|generate|produce) "
    r"(?!(?:this|it|an? (?:better|improved|new version))\b))",
    re.IGNORECASE,
)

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


async def bootstrap(
    run: Run,
    request: str,
    given: Input,
    *,
    input_role: InputRole | None = None,
    eval_only: bool = False,
) -> ContextProgram:
    """Raises `InputError` before anything is spent, and `RunPaused`."""
    if not request.strip():
        raise InputError("The request is empty. Say what you want written or improved.")
    if not given.text and (eval_only or input_role == "material"):
        raise InputError("There is no input to work on.")
    await run.open_models()
    role = "draft" if eval_only or not given.text else input_role or _evident_role(request)
    # A draft is read and then written out again, so the context must hold it twice.
    copies = 2 if role != "material" and not eval_only else 1
    needed = estimate_tokens(request) + copies * estimate_tokens(given.text) + 1000
    run.models.refuse_oversized("evaluator" if eval_only else "generator", needed)
    rules = [Criterion(name=r.name, check=r.check, required=True) for r in read_rules(request)]
    formats = await _stays_valid(request, given, eval_only) if role != "material" else []
    settled = len(rules) + len(formats) + bool(given.text and not eval_only)
    listed_rules = len(_LISTED_RULE.findall(request)) - len(rules)
    # A small model's fifth criterion mostly repeats one of the first four.
    room = min(MOST - settled, 4 if _is_small(run) else MOST)
    most = min(max(room, listed_rules, 1), 20)
    fewest = min(max(FEWEST - len(rules), 1), most)

    run.emit(Working(activity="Working out the criteria"))
    proposal = await _propose(run, request, given, rules, range(fewest, most + 1), role, eval_only)
    role = role or ("material" if proposal.input_role == "material" else "draft")
    criteria = [*rules, *(formats if role == "draft" else [])]
    criteria += _grounded(proposal, request, criteria)
    criteria += _judged(proposal, criteria)[:most]
    if given.text and not eval_only:
        criteria.append(KEEPS_MEANING if role == "draft" else FACTS_SUPPORTED)
    return ContextProgram(
        name=_slug(proposal.name, "-") or "program",
        request=request,
        generator_instructions=proposal.generator_instructions,
        evaluator_instructions=proposal.evaluator_instructions,
        mutator_instructions=proposal.mutator_instructions,
        input_role=role,
        output_format="code" if proposal.result == "code" else "text",
        criteria=with_unique_names(criteria),
    )


def users_criterion(text: str) -> Criterion:
    """A required criterion from the user's own words."""
    if not text.strip():
        raise InputError("A criterion is empty. Say what must be true of the result.")
    name = _slug(" ".join(text.split()[:5]), "_") or "criterion"
    rules = read_rules(text)
    # Only if the rule is all that they said: the judge must not be spared the rest.
    if len(rules) == 1 and not re.search(r"[,;.]\s|\b(?:and|but|with|that)\b", text):
        return Criterion(name=name, check=rules[0].check, required=True)
    shown = re.search(r"\b(?:mention|includ|nam|stat|say|add|giv|list|cit|explain)", text, re.I)
    absent = re.search(r"\b(?:no|not|never|without|avoids?|remove|drop)\b|n['’]t\b", text, re.I)
    must: Literal["have", "lack", "be"] = "lack" if absent else "have" if shown else "be"
    return Criterion(name=name, pass_when=text.strip(), required=True, must=must)


def _is_small(run: Run) -> bool:
    return run.fixed("bootstrap/small", run.models["bootstrap"].small)


def _evident_role(request: str) -> InputRole | None:
    if _IMPROVES.match(request):
        return "draft"
    return "material" if _WRITES_ABOUT.match(request) else None


async def _stays_valid(request: str, given: Input, eval_only: bool) -> list[Criterion]:
    if (name := _FORMATS.get(PurePath(given.name).suffix.lower())) is None:
        return []
    others = "|".join(set(_FORMATS.values()) - {name})
    if re.search(rf"\b(?:to|into|as|in) (?:{others})\b", request, re.IGNORECASE):
        return []
    check = Valid.model_validate({"valid": name})
    is_template = re.search(r"\{[{%]", given.text)
    is_asked = eval_only or re.search(r"\b(?:fix|repair|valid|correct)", request, re.IGNORECASE)
    # A draft that does not parse may be in a dialect that our parser does not know.
    if (is_template or not is_asked) and not (await check.run(given.text, "")).passed:
        return []
    return [Criterion(name=f"valid_{name}", check=check, required=True)]


async def _propose(
    run: Run,
    request: str,
    given: Input,
    rules: list[Criterion],
    count: range,
    role: InputRole | None,
    eval_only: bool,
) -> Proposal:
    may_check = not _is_small(run)
    approach = FROM_FLAWS if given.text and role == "draft" and not eval_only else FROM_EXAMPLES
    shown = EXCERPT if may_check or approach is FROM_FLAWS else GLIMPSE
    excerpt = given.text[:shown] + "\n[...]" * (len(given.text) > shown)
    prompt = paragraphs(
        framed("input", excerpt),
        framed("request", request),
        listed(
            "Code already checks these, so write no criterion about them:",
            [r.wording for r in rules],
        ),
        paragraphs(EVALUATE if eval_only else _ABOUT_THE_INPUT[role], REUSABLE)
        if given.text
        else "",
        CHECKS if may_check else "",
        f"Give {count[0]} to {count[-1]} criteria, the most important first.",
    )
    for attempt in (1, 2):
        reply = await run.ask(
            f"bootstrap/{attempt}",
            "bootstrap",
            INSTRUCTIONS.format_map(approach),
            prompt,
            answer_tokens=(400 + 150 * count[-1]) * attempt,
            schema=_schema(count, approach["lead"], asks_role=role is None, may_check=may_check),
        )
        if (proposal := reply.parse(Proposal)) and proposal.criteria:
            return proposal if may_check else proposal.model_copy(update={"checks": []})
    raise ModelFault(
        f"{reply.model} proposed no usable criteria ({reply.defect or 'its answer was not JSON'}). "
        "Try another --model, or write the criteria in a --program file."
    )


def _schema(count: range, lead: str, *, asks_role: bool, may_check: bool) -> Schema:
    criterion = record(
        {
            lead: string(100),
            "name": string(40),
            "pass_when": string(240),
            "fail_when": string(240),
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


def _grounded(proposal: Proposal, request: str, settled: list[Criterion]) -> list[Criterion]:
    """The model's checks that the request itself spells out, and of a kind not checked yet."""
    criteria: list[Criterion] = []
    for form in proposal.checks:
        with suppress(ValueError, ValidationError):
            check = json.loads(form) if isinstance(form, str) else form
            criterion = Criterion.model_validate({"name": "check", "check": check})
            assert criterion.check
            is_new = all(type(c.check) is not type(criterion.check) for c in settled + criteria)
            if is_new and is_grounded(criterion.check, request):
                criteria.append(
                    criterion.model_copy(update={"name": _slug(criterion.wording, "_")})
                )
    return criteria


def _judged(proposal: Proposal, settled: list[Criterion]) -> list[Criterion]:
    """The model's criteria, without repeats and without those that code decides already."""
    checks = [criterion.check for criterion in settled if criterion.check]
    criteria: dict[str, Criterion] = {}
    for proposed in proposal.criteria:
        if not any(is_grounded(check, proposed.pass_when) for check in checks):
            fields = proposed.model_dump() | {
                "name": _slug(proposed.name, "_") or "criterion",
                "must": proposed.must if proposed.must in ("lack", "be") else "have",
            }
            criteria.setdefault(proposed.pass_when.casefold(), Criterion.model_validate(fields))
    return list(criteria.values())


def _slug(words: str, joint: str) -> str:
    return joint.join(re.findall(r"[^\W_]+", words.lower()))[:40].rstrip(joint)
