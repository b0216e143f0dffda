"""The check that a text parses in its format."""

import tomllib
import warnings
from collections.abc import Callable
from typing import Literal

from pydantic import JsonValue, field_validator

from context_agent.checks.finding import CodeCheck, Finding, clip
from context_agent.files.documents import Malformed, load_json, load_yaml


def yaml_documents(text: str) -> list[JsonValue]:
    """The documents that hold something. Any prose is a YAML scalar, so a scalar is refused."""
    documents: list[JsonValue] = [each for each in load_yaml(text) if each is not None]
    if not documents:
        raise Malformed("it holds no document")
    if not all(isinstance(document, dict | list) for document in documents):
        raise Malformed("it holds plain text where a mapping or a list is expected")
    return documents


def _compile(text: str) -> None:
    # Compiling runs nothing, and finds more than parsing does, such as a stray `return`.
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(text, "<text>", "exec", dont_inherit=True)
        except SyntaxError as error:
            raise Malformed(error.msg, error.lineno) from None


_NAMES = {"json": "JSON", "yaml": "YAML", "toml": "TOML", "python": "Python"}
_PARSERS: dict[str, Callable[[str], object]] = {
    "json": load_json,
    "yaml": yaml_documents,
    "toml": tomllib.loads,
    "python": _compile,
}


class Valid(CodeCheck):
    valid: Literal["json", "yaml", "toml", "python"]

    @field_validator("valid", mode="before")
    @classmethod
    def _in_any_case(cls, name: object) -> object:
        return name.lower() if isinstance(name, str) else name

    async def run(self, text: str, reference: str) -> Finding:
        name = _NAMES[self.valid]
        if problem := self._problem(text):
            return Finding(passed=False, reason=clip(f"not valid {name}: {problem}"), distance=1)
        return Finding(passed=True, reason=f"valid {name}")

    def _problem(self, text: str) -> str | None:
        if not text.strip():
            return "it is empty"
        try:
            _PARSERS[self.valid](text)
        except ValueError as error:
            return str(error)
        except (RecursionError, MemoryError):  # Python's parser reports depth as a MemoryError.
            return "nested too deeply"
        return None

    def describe(self) -> str:
        return f"is valid {_NAMES[self.valid]}, with nothing before or after it"
