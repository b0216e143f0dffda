"""Asking a model for the criteria that code cannot read from a request."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, JsonValue, OnErrorOmit, StringConstraints

from .._support.errors import ModelFault
from .._support.prompt_parts import listed, paragraphs
from ..engine.run import Run
from ..ledger.figures import figures_only_in
from ..models.replies import Reply
from . import large_model_prompt, small_model_prompt
from .brief import Brief

_QUESTIONS = {"small": small_model_prompt.question, "large": large_model_prompt.question}
_FIGURE = re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+ [A-Z][a-z]+")

Sentence = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"\S+\s+\S+|[^\x00-\u2e7f]")
]


def _list_or_nothing(value: object) -> object:
    return value if isinstance(value, list) else []


class ProposedCriterion(BaseModel):
    name: str
    pass_when: Sentence
    fail_when: Sentence
    must: str = "have"
    covers: str | None = None


class Strike(BaseModel):
    """A rule that code read, and that the model says the request does not state."""

    rule: str
    why: Sentence


class Proposal(BaseModel):
    """What the model answers, read leniently: only its criteria are indispensable."""

    criteria: list[OnErrorOmit[ProposedCriterion]]
    name: str = ""
    input_role: str = "draft"
    result: str = "text"
    generator_instructions: str = ""
    evaluator_instructions: str = ""
    mutator_instructions: str = ""
    demands: JsonValue = None
    struck: Annotated[list[OnErrorOmit[Strike]], BeforeValidator(_list_or_nothing)] = []
    model: str = ""
    """The one that answered. Code fills it in."""


class _Unchecked(BaseModel):
    """Any JSON object, for telling the user what was wrong with it."""

    criteria: JsonValue = None


async def propose(run: Run, brief: Brief) -> Proposal:
    """Raises `RunPaused`, also when two answers hold no usable criterion."""
    question = _QUESTIONS[run.profile("bootstrap").name](brief)
    objection = ""
    for attempt in (1, 2):
        reply = await run.ask(
            f"bootstrap/{attempt}",
            "bootstrap",
            question.instructions,
            paragraphs(question.prompt, objection),
            answer_tokens=question.answer_tokens * attempt,
            schema=question.schema,
        )
        proposal = reply.parse(Proposal) or Proposal(criteria=[])
        sample = brief.input_text if brief.for_many else ""
        copied = [
            _copied(f"{c.pass_when} {c.fail_when}", sample, brief.request)
            for c in proposal.criteria
        ]
        criteria = [c for c, values in zip(proposal.criteria, copied, strict=True) if not values]
        if criteria and (attempt == 2 or not any(copied)):
            return proposal.model_copy(update={"criteria": criteria, "model": reply.model})
        objection = listed(
            "These belong to this one input, so leave them out:",
            sorted({value for values in copied for value in values}),
        )
    run.mark_unusable("bootstrap/1", "bootstrap/2")
    why = "they fit one input only" if objection else _why_unusable(reply)
    raise ModelFault(
        f"{reply.model} proposed no usable criteria: {why}.",
        "Try another {model}.",
        "You can also write the criteria yourself, in a {program}.",
    )


def _why_unusable(reply: Reply) -> str:
    if reply.failure:
        return reply.failure
    if (said := reply.parse(_Unchecked)) is None:
        return "its answer was not JSON"
    if not isinstance(said.criteria, list) or not said.criteria:
        return "its answer was JSON, but listed no criteria"
    listed = len(said.criteria)
    return f"it listed {listed}, but none had a name, a pass condition and a fail condition"


def _copied(wording: str, sample: str, request: str) -> list[str]:
    """The numbers and full names that a wording has from the sample, and not from the request."""
    values = _FIGURE.findall(wording)
    values = [v for v in values if not figures_only_in(v, sample) and figures_only_in(v, request)]
    # A name follows other words on its line, which a heading does not.
    names = [n for n in _NAME.findall(wording) if re.search(rf"\w[:.,]? {n}", sample)]
    return values + [name for name in names if name.casefold() not in request.casefold()]
