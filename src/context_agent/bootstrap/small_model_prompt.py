"""How a small model is asked for criteria: with little in view, and an example to follow."""

from .._support.prompt_parts import framed, listed, paragraphs
from ..models.schemas import Schema, choice, opening_with, record, several, string
from .brief import Brief, Question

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
_ABOUT_THE_INPUT = {
    None: ROLE,
    "draft": "",
    "material": "The result is written from the input.",
}

EXCERPT = 3000
"""Criteria describe a kind of input, and its first characters are enough to tell the kind."""
GLIMPSE = 300
"""Shown more than this, a small model turns whatever the input has into criteria."""


def question(brief: Brief) -> Question:
    text = brief.input_text
    approach = FROM_FLAWS if text and brief.role == "draft" else FROM_EXAMPLES
    shown = EXCERPT if approach is FROM_FLAWS else GLIMPSE
    about = paragraphs(_ABOUT_THE_INPUT[brief.role], SAMPLE * brief.for_many)
    return Question(
        instructions=INSTRUCTIONS.format_map(approach),
        prompt=paragraphs(
            framed("input", text[:shown] + "\n[...]" * (len(text) > shown)),
            framed("request", brief.request),
            listed(
                "These are checked already, so write no criterion about them:",
                [rule.wording for rule in brief.rules],
            ),
            paragraphs(EVALUATE if brief.eval_only else about, REUSABLE) if text else "",
            REPORTS if brief.reports else "",
            brief.how_many,
        ),
        schema=_schema(brief, approach["lead"]),
        answer_tokens=400 + 150 * brief.count[-1],
    )


def _schema(brief: Brief, lead: str) -> Schema:
    def wording(start: str) -> Schema:
        questions = [f"{start} {word} " for word in QUESTION_WORDS]
        return opening_with(questions, 240) if brief.reports else string(240)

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
            **({"input_role": choice("draft", "material")} if brief.role is None else {}),
            "name": string(40),
            "result": choice("text", "code"),
            "criteria": several(criterion, brief.count[0], brief.count[-1]),
            "generator_instructions": string(400),
            "evaluator_instructions": string(300),
            "mutator_instructions": string(300),
        }
    )
