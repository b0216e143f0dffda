"""The toolsets that the user's own functions build."""

import inspect
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from operator import attrgetter
from textwrap import shorten
from typing import Any

from pydantic_ai.toolsets import AbstractToolset, FunctionToolset

from .._support.errors import InputError
from .._support.keys import redact_message
from ..checks.python import import_source
from ..core.connection import Connection
from .available import AvailableConnections

VARIABLE = "CONTEXT_AGENT_TOOL_FACTORIES"
LINE_LENGTH = 300
_WANTED = 'Return toolsets by name, as in {"notes": FunctionToolset([search])}.'


def from_factories() -> AvailableConnections:
    """Call each factory that the variable lists. One that fails costs only its own toolsets."""
    found = AvailableConnections()
    listed = (factory.strip() for factory in re.split("[,\n]", os.environ.get(VARIABLE, "")))
    for factory in dict.fromkeys(filter(None, listed)):
        origin = f"{VARIABLE} ({factory})"
        try:
            for key, connection in list(_connections(_call(factory), origin)):
                if key in found:
                    found.problems[origin] = (
                        f"{origin}: {key} is already made by {found[key].origin}. Rename one."
                    )
                else:
                    found.usable[key] = connection
        except InputError as error:
            found.problems[origin] = redact_message(f"{origin}: {error}")
    return found


def _call(factory: str) -> object:
    source, _, function = factory.rpartition(":")
    if not source or not function or re.search(r":\w+\s", source):
        raise InputError(
            "expected 'module:function' or 'path/to/file.py:function', between commas."
        )
    try:
        with redirect_stdout(sys.stderr):  # Standard output is for the result.
            return attrgetter(function)(import_source(source))()
    except (Exception, SystemExit) as error:
        said = redact_message(f"{type(error).__name__}: {error}")
        raise InputError(f"it raised {_one_line(said)}") from error


def _connections(made: object, origin: str) -> Iterator[tuple[str, Connection]]:
    if inspect.iscoroutine(made):
        made.close()
        raise InputError("it is async. Make it a plain function; its tools may be async.")
    if isinstance(made, Mapping):
        named = list(made.items())
    else:
        several = made if isinstance(made, list | tuple) else [made]
        named = [(getattr(getattr(one, "toolset", one), "id", None), one) for one in several]
    if not named:
        raise InputError(f"it returned no toolset. {_WANTED}")
    for name, one in named:
        if isinstance(one, AbstractToolset):
            one = Connection(one, _described(one))
        if not isinstance(one, Connection) or not isinstance(one.toolset, AbstractToolset):
            raise InputError(f"it returned {type(one).__name__}, not a toolset. {_WANTED}")
        if name is None:
            raise InputError(f"it returned a toolset that has no id. {_WANTED}")
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name):
            raise InputError(f"{name!r} cannot name a toolset. Use letters, digits, _, . and -.")
        yield (
            f"tool:{name}",
            replace(one, description=_one_line(one.description or name), origin=origin),
        )


def _one_line(text: str) -> str:
    return shorten(text, LINE_LENGTH, placeholder=" ...")


def _described(toolset: AbstractToolset[Any]) -> str:
    """Each tool's name and first sentence, or the names alone when that would be too long."""
    leaves: list[AbstractToolset[Any]] = []
    toolset.apply(leaves.append)
    sentences = {
        name: re.split(r"\.\s|\n\n", tool.description or "")[0].rstrip(".")
        for leaf in leaves
        if isinstance(leaf, FunctionToolset)
        for name, tool in leaf.tools.items()
    }
    full = "; ".join(f"{name}: {said}" if said else name for name, said in sentences.items())
    return full if len(full) <= LINE_LENGTH else ", ".join(sentences)
