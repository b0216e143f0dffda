"""Rendering the page's templates. Every value is escaped, so that no text can become markup."""

import re

from jinja2 import ChoiceLoader, PackageLoader
from markupsafe import Markup

from .._support import keys
from ..reports import html
from ..reports.characters import printable
from .wording import for_users


def readable(name: str) -> str:
    """A criterion's or a program's name as a person would write it."""
    words = re.sub(r"[_-]+", " ", name).strip()
    return words[:1].upper() + words[1:]


_templates = html.templates.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader(html.__package__)])
)
_templates.filters = _templates.filters | {"named": readable, "for_users": for_users}


def render(template: str, **values: object) -> Markup:
    return Markup(printable(keys.redact(_templates.get_template(template).render(values))))
