"""Writing a playbook to files."""

from pathlib import Path
from typing import Literal

from ..._support.errors import InputError
from ...files.writing import check_writable, write_atomically
from ..bullets import Playbook
from .skill import as_skill, earlier_references
from .text import as_text

Format = Literal["skill", "json", "text"]


def as_json(playbook: Playbook) -> str:
    """The playbook as JSON, the only format that loses nothing."""
    return playbook.model_dump_json(indent=2) + "\n"


def export(playbook: Playbook, format: Format, output: Path) -> list[Path]:
    """Write the playbook, making folders as needed, and return the files written.

    For a skill, `output` is its folder or the SKILL.md in it. The folder gives it its name.
    Reference files of an earlier export that this one has no use for are removed.
    """
    outdated = []
    if format == "skill":
        folder = _skill_folder(output)
        name = folder.resolve().name if folder.name in ("", "..") else folder.name
        files = {folder / path: text for path, text in as_skill(playbook, name).items()}
        outdated = [path for path in earlier_references(folder) if path not in files]
    else:
        files = {output: {"json": as_json, "text": as_text}[format](playbook)}
    for path in files:
        check_writable(path)
    for path in reversed(files):  # SKILL.md last, so that it never links to a missing file.
        write_atomically(path, files[path])
    for path in outdated:
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"Cannot remove the outdated {path}: {error.strerror}.") from None
    return list(files)


def _skill_folder(output: Path) -> Path:
    if output.name.lower() == "skill.md":
        return output.parent
    if output.suffix.lower() == ".md":
        raise InputError(
            "A skill is a folder with a SKILL.md in it. "
            f"Write it to {output.with_suffix('') / 'SKILL.md'}."
        )
    return output
