"""A small model's revision of a SKILL.md. Code keeps the frame, and it writes one part at a time.

Asked for the whole file, it runs on inside the frontmatter until its answer is cut off.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from .._support.prompt_parts import framed, listed, paragraphs
from ..core.criteria import Candidate, Criterion
from ..engine.policy import Task
from ..engine.run import Run
from ..engine.scoring import generate
from ..files.skill import Skill, read_skill, with_description
from ..models.schemas import record, string

DESCRIBE = """\
You write the description of a skill, by which an AI agent decides when to use it. In two short \
sentences, say what the skill does, and then "Use when" and the situations. Answer with JSON only: \
{"description": "Fills in PDF forms. Use when the user has a form to complete."}"""
LONGEST_DESCRIPTION = 300


class _Described(BaseModel):
    description: str


def has_frame(text: str) -> bool:
    skill = read_skill(text)
    return not skill.fault and bool(skill.text_of("name") and skill.text_of("description"))


def about_the_description(criteria: Sequence[Criterion]) -> set[str]:
    return {c.name for c in criteria if c.is_about_a_description}


def body_of(base: Candidate, criteria: Sequence[Criterion]) -> Candidate:
    """The part below the frontmatter, with the verdicts that concern it."""
    others = about_the_description(criteria)
    verdicts = tuple(verdict for verdict in base.verdicts if verdict.criterion not in others)
    body = read_skill(base.text).body.strip("\n")
    return base.model_copy(update={"text": body, "verdicts": verdicts})


@dataclass(frozen=True)
class PartWriter:
    run: Run
    base: Candidate
    body_task: Task
    """Asks for the body alone."""

    def task(self) -> Task:
        return replace(self.body_task, write=self._write)

    async def _write(self, key: str) -> Candidate:
        criteria, skill = self.body_task.rubric.criteria, read_skill(self.base.text)
        written = Candidate(text=skill.body)
        if body_of(self.base, criteria).faults:
            written = await generate(self.run, self.body_task, f"{key}/body")
        # A body that cannot be used does not hold back a better description.
        body = skill.body if written.defect else _spaced_like(skill.body, written.text)
        text = self.base.text.removesuffix(skill.body) + body
        described = about_the_description(criteria)
        if faults := [v.reason for v in self.base.faults if v.criterion in described]:
            text = await self._described(f"{key}/description", text, skill, faults)
        defect = (
            (written.defect or "the answer changed nothing") if text == self.base.text else None
        )
        trace = written.defect or written.trace
        return written.model_copy(update={"text": text, "defect": defect, "trace": trace})

    async def _described(self, key: str, text: str, skill: Skill, faults: list[str]) -> str:
        reply = await self.run.ask(
            key,
            "generator",
            DESCRIBE,
            paragraphs(
                framed("request", self.body_task.rubric.request),
                framed("skill", f"{skill.text_of('name')}\n{skill.body}"),
                framed("old-description", skill.text_of("description")),
                listed("The old description has these faults:", faults),
            ),
            answer_tokens=LONGEST_DESCRIPTION,
            schema=record({"description": string(LONGEST_DESCRIPTION, shortest=20)}),
        )
        said = reply.parse(_Described)
        # At the full length, the grammar ended it and not the model.
        is_whole = said and 0 < len(said.description.strip()) < LONGEST_DESCRIPTION
        return with_description(text, said.description.strip()) if said and is_whole else text


def _spaced_like(old: str, new: str) -> str:
    """The new body, with the blank lines that the old one had at each end."""
    return old[: len(old) - len(old.lstrip("\n"))] + new.strip("\n") + old[len(old.rstrip("\n")) :]
