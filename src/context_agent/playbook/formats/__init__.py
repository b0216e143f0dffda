"""A playbook as a file: exporting it, importing it, and editing it as text."""

from .editing import edited
from .exporting import Format, as_json, export
from .importing import absorb, read_playbook
from .skill import as_skill, skill_text
from .text import as_text

__all__ = [
    "Format",
    "absorb",
    "as_json",
    "as_skill",
    "as_text",
    "edited",
    "export",
    "read_playbook",
    "skill_text",
]
