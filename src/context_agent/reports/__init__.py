"""A result as a file for people or for CI: HTML, Markdown or JUnit XML."""

from collections.abc import Callable
from pathlib import Path

from .._support.errors import InputError
from ..core.state import ProgramResult
from . import html, junit, markdown

__all__ = ["check_name", "render"]

_FORMATS: dict[str, Callable[[ProgramResult], str]] = {
    ".html": html.render,
    ".htm": html.render,
    ".md": markdown.render,
    ".markdown": markdown.render,
    ".xml": junit.render,
}


def check_name(path: Path) -> None:
    """Raise `InputError` if the extension is no report format. Call it before a run spends."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(
            f"Cannot tell what kind of report {path.name!r} should be. "
            "End its name in .html, .md (Markdown) or .xml (JUnit)."
        )


def render(result: ProgramResult, path: Path) -> str:
    """The report in the format that the extension names, to be saved as UTF-8."""
    check_name(path)
    return _FORMATS[path.suffix.lower()](result)
