"""Reading a playbook in our format or a peer's, and adding it to another."""

import json
import re
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    NonNegativeInt,
    ValidationError,
    model_validator,
)

from ..._support.errors import InputError
from ...files.structured import explain
from ...files.text import read_text
from ..bullets import Playbook, normalized, without_labels
from ..merge import MOST_QUESTIONS, Add, Change, Delta, Describe, Retire, Tag, merge
from .text import parse_bullets, section_name

MAX_BYTES = 50_000_000
_Model = TypeVar("_Model", bound=BaseModel)


class _Skill(BaseModel):
    """A bullet of ace-framework, in either of its shapes."""

    section: str = ""
    content: str | None = None
    issue: str | None = None
    insight: str | None = None
    active: bool = True
    status: str = "active"
    helpful: NonNegativeInt = Field(0, validation_alias=AliasChoices("helpful_count", "helpful"))
    harmful: NonNegativeInt = Field(0, validation_alias=AliasChoices("harmful_count", "harmful"))

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.is_active and not self.text:
            raise ValueError("it has no text in `content`, `issue` or `insight`.")
        return self

    @property
    def is_active(self) -> bool:
        return self.active and self.status == "active"

    @property
    def text(self) -> str:
        parts = (part.strip() for part in (self.content, self.issue, self.insight) if part)
        return "\n".join(dict.fromkeys(parts)).strip()


class _Skillbook(BaseModel):
    schema_version: Literal["1", "2", 1, 2] = "1"
    skills: dict[str, _Skill]


def read_playbook(path: Path) -> Playbook:
    """Read our JSON, ace-framework's JSON or the ACE reference text, of up to 50 MB.

    Repeats become one bullet, with their counts added. Only our JSON keeps its ids.
    """
    text = read_text(path, MAX_BYTES).text
    if re.match(r"\s*(?:\{|\[\s*[\[\]{\"])", text):
        return _from_json(text, str(path))
    found = [
        Add(section=entry.section, text=entry.text, helpful=counts[0], harmful=counts[1])
        for entry in parse_bullets(text, str(path), typed=False)
        if (counts := entry.counts)
    ]
    return _made_of(found, str(path))


def absorb(playbook: Playbook, imported: Playbook) -> Delta:
    """The changes that add `imported` to `playbook`. There are none the second time.

    A bullet that both have gets the greater of each count, since both may count the same answers.
    The instructions and choices are taken only by a playbook that has neither.
    """
    changes: list[Change] = []
    if _has_task(imported) and not _has_task(playbook):
        task = imported.model_dump(include={"instructions", "choices", "reasoning"})
        changes.append(Describe.model_validate(task))
    known = {normalized(without_labels(bullet.text)): bullet for bullet in playbook.bullets}
    for bullet in imported.bullets:
        if not (key := normalized(without_labels(bullet.text))):
            continue
        if (twin := known.get(key)) is None:
            changes.append(Add.model_validate(bullet.model_dump(include={*Add.model_fields})))
            continue
        new_questions = [each for each in bullet.questions if each not in twin.questions]
        tag = Tag(
            id=twin.id,
            helpful=max(bullet.helpful - twin.helpful, 0),
            harmful=max(bullet.harmful - twin.harmful, 0),
            questions=tuple(new_questions[: max(MOST_QUESTIONS - len(twin.questions), 0)]),
        )
        if tag != Tag(id=twin.id):
            changes.append(tag)
    return Delta(changes=tuple(changes))


def _has_task(playbook: Playbook) -> bool:
    return bool(playbook.instructions or playbook.choices)


def _from_json(text: str, name: str) -> Playbook:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
    match data:
        case {"version": int(version)} if version > Playbook().version and "bullets" in data:
            raise InputError(
                f"{name} is a version {version} playbook, from a newer context-agent. "
                "Upgrade to read it."
            )
        case {"skills": _}:
            found = [
                Add(
                    section=section_name(s.section),
                    text=s.text,
                    helpful=s.helpful,
                    harmful=s.harmful,
                )
                for s in _validated(_Skillbook, text, name).skills.values()
                if s.is_active
            ]
            return _made_of(found, name)
        case {"bullets": _}:
            return _without_repeats(_validated(Playbook, text, name))
    raise InputError(f"{name} is not a playbook: its JSON has neither `bullets` nor `skills`.")


def _validated(model: type[_Model], text: str, name: str) -> _Model:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise explain(error, model, name) from None


def _made_of(found: list[Add], name: str) -> Playbook:
    playbook = merge(Playbook(), Delta(changes=tuple(found)))
    if not playbook.bullets:
        raise InputError(f"{name} has no active bullets, so there is nothing to import.")
    return playbook


def _without_repeats(playbook: Playbook) -> Playbook:
    firsts: dict[str, str] = {}
    repeats = tuple(
        Retire(id=bullet.id, into=first)
        for bullet in playbook.bullets
        if (first := firsts.setdefault(normalized(bullet.text), bullet.id)) != bullet.id
    )
    return merge(playbook, Delta(changes=repeats)) if repeats else playbook
