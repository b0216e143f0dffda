"""The skills among which an agent chooses: those whose folders stand side by side."""

import os
from pathlib import Path
from typing import Self

from .._support.errors import InputError
from .._support.frozen import Frozen
from .._support.prompt_parts import framed
from ..checks.finding import clip
from ..files.skill import LONGEST_DESCRIPTION, is_name, nearest_name, read_skill
from ..files.skill_folders import is_skill_file
from ..files.text import read_text

NONE = "none"
"""What the target says if no skill suits."""


class Siblings(Frozen):
    descriptions: dict[str, str] = {}  # noqa: RUF012
    """By name."""
    left_out: dict[str, str] = {}  # noqa: RUF012
    """Why, by folder."""

    @classmethod
    def of(cls, skill_file: Path, own_name: str) -> Self:
        own, descriptions, left_out = skill_file.parent, dict[str, str](), {}
        # A folder that cannot be listed is skipped here, as an agent would skip it.
        found = (path for path in sorted(own.parent.glob("*/*.[mM][dD]")) if is_skill_file(path))
        for path in found:
            if os.path.realpath(path.parent) == os.path.realpath(own) or not path.is_file():
                continue
            try:
                skill = read_skill(read_text(path).text)
            except InputError as error:
                left_out[path.parent.name] = str(error).rstrip(".")
                continue
            name = skill.text_of("name").strip()
            name = name if is_name(name) else nearest_name(path.parent.name)
            if not (description := " ".join(skill.text_of("description").split())):
                left_out[path.parent.name] = "it has no description"
            elif name in ("", NONE, own_name, *descriptions):
                left_out[path.parent.name] = "it has no name of its own"
            else:
                descriptions[name] = clip(description, LONGEST_DESCRIPTION)
        return cls(descriptions=descriptions, left_out=left_out)

    @property
    def notes(self) -> list[str]:
        names = ", ".join(self.descriptions) or "no other skill"
        return [
            f"Beside this skill stand{'s' * (len(self.descriptions) < 2)} {names}.",
            *(f"The skill in {name} is left out: {why}." for name, why in self.left_out.items()),
        ]

    def listed(self, tag: str, **more: str) -> str:
        """In the order of their names, so that a skill's place says nothing about it."""
        skills = sorted((self.descriptions | more).items())
        return framed(tag, "\n".join(f"- {name}: {said}" for name, said in skills))
