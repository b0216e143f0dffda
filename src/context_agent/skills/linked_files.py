"""The files of a skill's folder that the skill names. They are read once, and never run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from .._support.errors import InputError
from .._support.frozen import Frozen
from ..checks.skill import named_files
from ..core.material import Source
from ..files.skill import read_skill
from ..files.text import decode, read_bytes

LARGEST_FILE = 200_000
"""Bytes."""
MOST_FILES = 50
_FILE_NAME = re.compile(r"(?<![\w./-])\w[\w./-]{0,200}\.\w+")


class LinkedFiles(Frozen):
    """They are stored with a job, so a resumed run sees them as they were."""

    files: tuple[Source, ...] = ()
    """Each is named by its path in the skill's folder."""
    unread: dict[str, str] = {}  # noqa: RUF012
    """Why, by path."""

    @property
    def names(self) -> list[str]:
        return [file.name for file in self.files]

    @property
    def notes(self) -> list[str]:
        read = [f"Linked files that were read: {', '.join(self.names)}."] if self.files else []
        return read + [f"{name} was not read: {why}." for name, why in self.unread.items()]

    def set_aside(self, why: str) -> "LinkedFiles":
        return LinkedFiles(unread=dict.fromkeys(self.names, why) | self.unread)

    def text_at(self, path: str) -> str:
        """What a model that asks for this path is told. The disk is not touched."""
        name = _normal(path.partition("#")[0])
        if found := next((file for file in self.files if file.name == name), None):
            return found.text
        why = self.unread.get(name, "it is not one of the skill's files")
        return f"{path} cannot be read: {why}. The files are: {', '.join(self.names)}."


def read_linked_files(skill_file: Path, text: str) -> LinkedFiles:
    """Those that the skill names, and those that its Markdown files name in turn."""
    folder = Path(os.path.realpath(skill_file.parent))
    files: list[Source] = []
    unread: dict[str, str] = {}
    seen, waiting = {skill_file.name}, list(_named_in(text, folder, PurePath()))
    for name in waiting:  # It grows as files are read.
        if name in seen:
            continue
        seen.add(name)
        try:
            path = _inside(folder, name)
            if path.is_dir():
                # A link to a folder may lead in a circle, so only its own files are taken.
                inner = (p for p in sorted(path.iterdir()) if p.is_file() and p.name[0] != ".")
                waiting += [_normal(f"{name}/{file.name}") for file in inner]
                continue
            if len(files) == MOST_FILES:
                raise InputError(f"only {MOST_FILES} files are read")
            files.append(Source(name=name, text=_text_of(path, name)))
        except InputError as error:
            unread[name] = str(error).rstrip(".")
        except OSError as error:
            unread[name] = str(error.strerror).lower()
        else:
            if path.suffix.lower() == ".md":
                waiting += _named_in(files[-1].text, folder, PurePath(name).parent)
    return LinkedFiles(files=tuple(files), unread=unread)


def _named_in(text: str, folder: Path, start: PurePath) -> Iterator[str]:
    """Its links, and words such as FORMS.md that are the path of a file.

    Authors write a path from the file that has it, or from the skill's folder.
    """
    links = named_files(read_skill(text))
    for written in dict.fromkeys([*links, *_FILE_NAME.findall(text)]):
        names = [_normal(str(start / written)), _normal(written)]
        # Unlike Path.exists, this does not raise on an overlong name.
        if found := next((name for name in names if os.path.lexists(folder / name)), None):
            yield found
        elif written in links:
            yield names[0]


def _inside(folder: Path, name: str) -> Path:
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(folder):
        raise InputError("it is outside the skill's folder")
    if any(part.startswith(".") for part in path.relative_to(folder).parts):
        raise InputError("it is hidden, and may hold secrets")
    if not path.exists():
        raise InputError("it is missing")
    return path


def _text_of(path: Path, name: str) -> str:
    if not path.is_file():  # Reading a pipe would never end.
        raise InputError("it is not a plain file")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"it is larger than {LARGEST_FILE // 1000} kB")
    if not (data := read_bytes(path, LARGEST_FILE)).strip():
        raise InputError("it is empty")
    try:
        if not data.startswith(b"%PDF-"):  # A PDF may be all ASCII, and still is no text to read.
            return decode(data, name).text
    except InputError as error:
        if "is not text" not in str(error):
            raise
    raise InputError("it is not text")


def _normal(path: str) -> str:
    return PurePath(os.path.normpath(path.strip())).as_posix()
