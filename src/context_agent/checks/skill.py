"""Checks on the format of a SKILL.md, and on the files that it links to."""

import difflib
import os
import re
import unicodedata
from pathlib import Path, PurePath
from typing import Literal, Self

from ..files.markdown import outline
from ..files.skill import (
    KEYS,
    LONGEST_COMPATIBILITY,
    LONGEST_DESCRIPTION,
    LONGEST_NAME,
    Skill,
    is_name,
    read_skill,
)
from ..files.skill_folders import is_skill_file
from .finding import CheckError, CodeCheck, Finding, clip

_WORDING = {
    "frontmatter": "has valid YAML frontmatter",
    "name": "has a valid name",
    "description": f"has a description of at most {LONGEST_DESCRIPTION} characters",
    "links": "links only to files that exist",
    "new_links": "adds no link to a missing file",
}
_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]*:|[/\\#~]|.*[{<$]")
_BUNDLED_FILE = re.compile(
    r"(?:\./)?((?:references?|scripts|assets|examples|templates)/[\w./-]+\.\w+)"
)


class SkillCheck(CodeCheck):
    skill: Literal["frontmatter", "name", "description", "links", "new_links"]

    _file: Path | None = None

    def for_input(self, path: PurePath) -> Self:
        bound = self.model_copy()
        # Not resolved: a skill that is a symbolic link goes by the folder that it is linked into.
        bound._file = Path(os.path.normpath(Path(path).absolute())) if path.name else None
        return bound

    async def run(self, text: str, reference: str) -> Finding:
        skill, original = read_skill(text), read_skill(reference)
        faults, lasting = self._faults(skill, original)
        if not faults:
            remark = not_portable(skill) if self.skill == "frontmatter" else ""
            return Finding(passed=True, reason=remark or self.describe())
        # What can be mended is said first, since the writer reads this.
        faults.sort(key=lasting.__contains__)
        return Finding(
            passed=False,
            reason=clip("; ".join(faults)),
            distance=len(faults),
            mendable=not set(faults) <= set(lasting),
        )

    def describe(self) -> str:
        return _WORDING[self.skill]

    def _faults(self, skill: Skill, original: Skill) -> tuple[list[str], list[str]]:
        """The faults of the skill, and those of the original that only a loss would mend."""
        match self.skill:
            case "frontmatter":
                syntax = [skill.fault] if skill.fault else []
                return syntax + _key_faults(skill), _key_faults(original)
            case "name":
                lasting = self._name_faults(original) if original.text_of("name").strip() else []
                return self._name_faults(skill), lasting
            case "description":
                return _description_faults(skill), []
            case "links":
                missing = [name for name in named_files(skill) if self._exists(name) is False]
                return _said_missing(missing), _said_missing(named_files(original))
            case _:
                old = named_files(original)
                new = [name for name in named_files(skill) if name not in old]
                new = [n for n in new if n in _relative_links(skill) or n not in original.body]
                return _said_missing([n for n in new if not (self._file and self._exists(n))]), []

    def _name_faults(self, skill: Skill) -> list[str]:
        name = unicodedata.normalize("NFKC", skill.text_of("name").strip())
        if not name:
            return ["the frontmatter has no name"]
        if not is_name(name):
            return [
                f"the name {clip(name, 100)!r} is not up to {LONGEST_NAME} lower-case letters, "
                "digits and single hyphens"
            ]
        if self._file and is_skill_file(self._file):
            folder = unicodedata.normalize("NFKC", self._file.parent.name)
            if folder != name:
                return [f"the name {name!r} differs from its folder, {folder!r}"]
        return []

    def _exists(self, link: str) -> bool | None:
        """`None` for a link that leaves the skill's folder, which is not followed."""
        if self._file is None:
            raise CheckError(f"Cannot look for {link}: the input has no path. Give it as a file.")
        if PurePath(link).parts[:1] == ("..",):
            return None
        folder = os.path.realpath(self._file.parent)
        target = Path(os.path.realpath(Path(folder, link)))
        if not target.is_relative_to(folder):
            return None
        return os.path.exists(target)  # noqa: PTH110  # Path.exists raises on an overlong name.


def format_faults(text: str, path: Path) -> list[str]:
    """Those of its frontmatter, its name and its description."""
    skill = read_skill(text)
    checks = (SkillCheck(skill=part) for part in ("frontmatter", "name", "description"))
    return [fault for check in checks for fault in check.for_input(path)._faults(skill, skill)[0]]


def not_portable(skill: Skill) -> str:
    """What to know about its keys that are not in the format, if it has any."""
    keys = ", ".join(skill.other_keys)
    return keys and f"not portable, since some agents ignore or refuse these keys: {clip(keys)}"


def _key_faults(skill: Skill) -> list[str]:
    faults = [
        f"the key {key!r} is not in the format, which has {meant!r}"
        for key in skill.other_keys
        for meant in difflib.get_close_matches(key.lower(), KEYS, 1, cutoff=0.85)
    ]
    needs = skill.fields.get("compatibility", "")
    if not isinstance(needs, str) or len(needs) > LONGEST_COMPATIBILITY:
        faults.append(f"compatibility is not a text of at most {LONGEST_COMPATIBILITY} characters")
    return faults


def _description_faults(skill: Skill) -> list[str]:
    description = skill.text_of("description")
    if not description.strip():
        return ["the frontmatter has no description"]
    over = len(description) - LONGEST_DESCRIPTION
    return [f"the description is {over} characters too long"] if over > 0 else []


def _relative_links(skill: Skill) -> list[str]:
    links = (link for link in outline(skill.body).links if not _NOT_RELATIVE.match(link))
    paths = (re.split(r"[#?\x00]", link)[0] for link in links)
    return list(dict.fromkeys(os.path.normpath(path) for path in paths if path))


def named_files(skill: Skill) -> list[str]:
    """Its links, and what its inline code names in the folders that skills bundle."""
    words = (word for span in outline(skill.body).spans for word in span.split())
    named = [found[1] for word in words if (found := _BUNDLED_FILE.fullmatch(word))]
    return list(dict.fromkeys([*_relative_links(skill), *named]))


def _said_missing(links: list[str]) -> list[str]:
    return [f"{link} is not in the skill's folder" for link in links]
