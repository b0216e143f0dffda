"""The check that a function of the user's own accepts the text."""

import asyncio
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter
from pathlib import Path, PurePath
from types import ModuleType
from typing import Self

from pydantic import field_serializer, field_validator
from pydantic.json_schema import SkipJsonSchema

from context_agent._support.errors import InputError
from context_agent.checks.finding import Case, CheckError, CodeCheck, Finding, as_finding, clip


class PythonCheck(CodeCheck):
    """Calls `function(text)` or `function(text, reference)`, which may be async.

    With `(text, reference, sources)` or `(text, *, sources)`, it gets each source's text by name.

    It returns a bool, `(bool, reason)` or a `Finding`. Validation never imports a name: a program
    file is validated before its user agrees to run it.
    """

    runs_code = True

    python: str | SkipJsonSchema[Callable[..., object]]

    @field_validator("python", mode="before")
    @classmethod
    def _names_a_function(cls, value: object) -> object:
        if callable(value) or (isinstance(value, str) and re.fullmatch(r".+:[\w.<>]+", value)):
            return value
        raise ValueError("expected 'module:function' or 'path/to/file.py:function'.")

    @field_serializer("python")
    def _dump(self, _: object) -> str:
        return self.name

    @property
    def name(self) -> str:
        if isinstance(self.python, str):
            return self.python
        named = self.python if hasattr(self.python, "__qualname__") else type(self.python)
        return f"{getattr(named, '__module__', 'builtins')}:{named.__qualname__}"

    def load(self) -> None:
        """Import the function now, so that a wrong name raises `InputError` before any spending."""
        _bound(self._function(), self.name, Case(""))

    def for_input(self, path: PurePath) -> Self:
        self.load()
        return self

    def _function(self) -> Callable[..., object]:
        if not isinstance(self.python, str):
            return self.python
        source, _, attribute = self.python.rpartition(":")
        try:
            function: Callable[..., object] = attrgetter(attribute)(import_source(source))
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load the check {self.name}: {_summary(error)}") from error
        if not callable(function):
            raise InputError(f"The check {self.name} is not a function.")
        return function

    async def run(self, text: str, reference: str) -> Finding:
        return await self.evaluate(Case(text, reference))

    async def evaluate(self, case: Case) -> Finding:
        try:
            call = _bound(self._function(), self.name, case)
        except InputError as error:
            raise CheckError(str(error)) from error
        try:
            answer = await asyncio.to_thread(_call, call)
            if inspect.isawaitable(answer):
                answer = await answer
        except Exception as error:
            raise CheckError(f"{self.name} raised {_summary(error)}") from error
        return as_finding(answer, self.name)

    def describe(self) -> str:
        return f"passes the Python check {self.name}"


def _call(function: Callable[[], object]) -> object:
    try:
        return function()
    except (SystemExit, StopIteration) as error:  # One would end the run, the other hang it.
        raise RuntimeError(repr(error)) from error


def _bound(function: Callable[..., object], name: str, case: Case) -> Callable[[], object]:
    """The function, with the parts of the case that it asks for."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-ins have no signature.
        return partial(function, case.text)
    others = list(signature.parameters.values())[1:]
    # A parameter with a default of its own, as in `lambda text, limit=5`, is not ours to fill.
    is_ours = any(
        # In second place it is the reference, whatever its name.
        p.name == "sources" and p.default is p.empty and (place or p.kind is p.KEYWORD_ONLY)
        for place, p in enumerate(others)
    )
    named = {"sources": dict(case.sources)} if is_ours else {}
    takes_reference = any(
        second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
        and (second.default is second.empty or second.name == "reference")
        for second in others[:1]
    )
    arguments = (case.text, case.input) if takes_reference else (case.text,)
    try:
        signature.bind(*arguments, **named)
    except TypeError:
        raise InputError(
            f"The check {name} must take (text) or (text, reference), and may take sources."
        ) from None
    return partial(function, *arguments, **named)


def import_source(source: str) -> ModuleType:
    if source.endswith(".py"):
        return _import_file(Path(source).expanduser().resolve())
    # An installed command does not look in the current folder, as `python -m` does.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    return importlib.import_module(source)


@cache
def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(str(path.with_suffix("")), path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    # Dataclasses and pydantic models look their module up by name.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _summary(error: BaseException) -> str:
    return clip(" ".join(f"{type(error).__name__}: {error}".split()), 300)
