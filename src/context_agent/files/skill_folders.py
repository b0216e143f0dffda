"""Finding the SKILL.md files that a target stands for."""

import os
from pathlib import Path, PurePath

from .._support.errors import InputError

DEEPEST_SKILL = 6
_NOT_THE_USERS = (".git", "node_modules")


def find_skills(target: Path) -> list[Path]:
    """The file itself, the skill of a folder, or every skill below a folder, in order."""
    try:
        found = _skills_in(target, DEEPEST_SKILL) if target.is_dir() else [target]
        if found:
            found[0].stat()
            return found
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    raise InputError(f"There is no SKILL.md in {target} or below it. Name a skill or its folder.")


def skills_left_out(target: Path, found: list[Path]) -> list[str]:
    """Those below the target that lie inside another skill, or too deep."""
    taken, left_out = {path.resolve() for path in found}, []
    for folder, inner, files in os.walk(target):
        inner[:] = sorted(name for name in inner if name not in _NOT_THE_USERS)
        paths = filter(is_skill_file, (Path(folder, name) for name in files))
        left_out += [p.relative_to(target).as_posix() for p in paths if p.resolve() not in taken]
    return left_out


def _skills_in(folder: Path, depth: int) -> list[Path]:
    entries = sorted(folder.iterdir())
    if own := [entry for entry in entries if is_skill_file(entry) and entry.is_file()]:
        return own[:1]  # A SKILL.md further down may be one of this skill's own files.
    inner = [e for e in entries if depth and e.is_dir() and e.name not in _NOT_THE_USERS]
    once: dict[Path, Path] = {}
    for skill in (skill for entry in inner for skill in _skills_in(entry, depth - 1)):
        once.setdefault(skill.resolve(), skill)
    return list(once.values())


def is_skill_file(path: PurePath) -> bool:
    return path.name.lower() == "skill.md"
