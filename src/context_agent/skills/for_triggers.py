"""Optimising a skill's description by which requests make the target choose the skill."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from .._support.errors import InputError
from .._support.frozen import Frozen
from .._support.prompt_parts import framed, paragraphs
from ..checks.finding import clip
from ..core.criteria import Candidate
from ..engine.run import Run
from ..files.columns import column_key
from ..files.skill import LONGEST_DESCRIPTION, is_name, read_skill, with_description
from ..models.profile import SMALL
from ..models.schemas import choice, record
from ..optimize.cases import Case, read_cases
from ..optimize.subject import Subject
from .siblings import NONE, Siblings

REQUEST, SHOULD_TRIGGER, LABELLED_BY = "request", "should_trigger", "labelled_by"
THIS, OTHER = "this skill", "another or none"
"""The labels of the rows, and how an answer begins. No skill's name has a space."""
_LABELS = dict.fromkeys(("yes", "y", "true", "1"), THIS)
_LABELS |= dict.fromkeys(("no", "n", "false", "0"), OTHER)

CHOOSE = """\
You are an agent with the skills below. Choose the one to load for the user's request, by its \
description, or "none" if no skill is meant for it. Do not answer the request.

{skills}

Reply with JSON only: {{"skill": "its name, or none"}}"""
ABOUT = """\
The prompt is the description of the agent skill {name}. The target sees it in a list of skills, \
and chooses one or none for a row's request. Code words that choice as the output. So write no \
orders about output or labels. Write one paragraph that says what the skill does, for which \
requests to use it, and for which similar ones not to. Claim nothing that the skill cannot do."""
ROOM_FOR_THE_BODY, SMALL_ROOM_FOR_THE_BODY = 12_000, 1_000
ANSWER_TOKENS = 200


class _Choice(BaseModel):
    skill: str | None


class ForTriggers(Frozen):
    use: Literal["triggers"] = "triggers"
    siblings: Siblings
    model_labelled: int = 0
    """How many of the rows."""

    @property
    def notes(self) -> list[str]:
        doubt = f"Rows that are model-labelled, and may be wrong: {self.model_labelled:,}."
        return self.siblings.notes + [doubt] * bool(self.model_labelled)

    def subject(self, run: Run, text: str) -> Subject:
        name, skill = name_of(text), read_skill(text)
        if not (seed := skill.text_of("description").strip()):
            raise InputError("The skill has no description to start from. Write one line.")
        room = SMALL_ROOM_FOR_THE_BODY if run.profile("mutator") is SMALL else ROOM_FOR_THE_BODY

        def whole(piece: str) -> str:
            is_the_seed = piece.split() == seed.split()
            return text if is_the_seed else with_description(text, " ".join(piece.split()))

        return Subject(
            seed=seed,
            run_row=partial(self._choose, run, name),
            whole=whole,
            about=paragraphs(
                ABOUT.format(name=name),
                framed("skill", clip(skill.body, room)),
                self.siblings.listed("other_skills"),
            ),
            instructs_the_target=False,
            max_characters=LONGEST_DESCRIPTION,
            refusal=lambda new: "" if skill.fault else read_skill(new).fault or "",
        )

    async def _choose(self, run: Run, name: str, text: str, case: Case, key: str) -> Candidate:
        description = " ".join(read_skill(text).text_of("description").split())
        names = [*sorted([name, *self.siblings.descriptions]), NONE]
        needs_schema = run.profile("target").needs_schema
        reply = await run.ask(
            key,
            "target",
            CHOOSE.format(skills=self.siblings.listed("skills", **{name: description})),
            case.question,
            answer_tokens=ANSWER_TOKENS,
            schema=record({"skill": choice(*names)}) if needs_schema else None,
            steady=True,
        )
        said = reply.parse(_Choice)
        chosen = ((said.skill or NONE) if said else reply.text).strip(" \n.`*\"'").lower()
        if reply.defect or chosen not in names:  # It must not pass for a right "no".
            defect = reply.defect or "the answer was neither a skill's name nor none"
            return Candidate(text=reply.text, defect=defect, model=reply.model)
        worded = {name: THIS, NONE: OTHER}.get(chosen, f"{OTHER}: {chosen}")
        return Candidate(text=worded, model=reply.model)


def name_of(text: str) -> str:
    """The name by which the target chooses the skill. Raises `InputError`."""
    name = read_skill(text).text_of("name").strip()
    if not is_name(name) or name == NONE:
        raise InputError(
            f"A skill cannot be chosen by the name {clip(name, 100)!r}. "
            f"Name it in lower-case letters, digits and hyphens, and not {NONE!r}."
        )
    return name


def read_triggers(
    path: Path, request_column: str | None = None, label_column: str | None = None
) -> list[Case]:
    """A table of `request,should_trigger`. Raises `InputError`."""
    column, cases = label_column or SHOULD_TRIGGER, []
    for case in read_cases(path, request_column or REQUEST, column):
        if (label := _LABELS.get((case.answer or "").casefold())) is None:
            raise InputError(
                f"{path}: `{column}` is {case.answer or ''!r} for {clip(case.question, 60)!r}. "
                "Write yes or no."
            )
        cases.append(case.model_copy(update={"answer": label, "evaluator": "contains"}))
    return cases


def refuse_one_sided(rows: Sequence[Case]) -> None:
    """Such rows are all won by a description that claims everything, or nothing."""
    if len({row.answer for row in rows}) < 2:
        raise InputError(
            "The requests all have the same label. "
            "Give some that should trigger the skill, and some near misses that should not."
        )


def count_model_labelled(rows: Sequence[Case]) -> int:
    return sum(row.columns.get(column_key(LABELLED_BY), "").lower() == "model" for row in rows)
