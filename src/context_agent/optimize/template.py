"""A prompt's `{placeholders}`, and the messages that it makes of a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from .._support.errors import InputError
from ..files.columns import column_key, listed
from .cases import Case

_PLACEHOLDER = re.compile(r"\{\{ ?([^\W\d][\w -]{0,60}?) ?\}\}|\{([^\W\d][\w -]{0,60})\}")


class Messages(NamedTuple):
    system: str
    user: str


def placeholders_in(prompt: str) -> list[str]:
    """The names in `{name}` and `{{name}}`, each once."""
    return list(dict.fromkeys(double or single for double, single in _PLACEHOLDER.findall(prompt)))


@dataclass(frozen=True)
class Template:
    """Which columns are filled in. The seed settles that, so no candidate can ask for another."""

    filled: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, seed: str, cases: Sequence[Case], not_inputs: Sequence[str] = ()) -> Self:
        known = set(map(column_key, not_inputs))
        columns = dict.fromkeys(key for case in cases for key in case.columns if key not in known)
        names = placeholders_in(seed)
        filled = tuple(dict.fromkeys(key for key in map(column_key, names) if key in columns))
        for key in filled:
            if lacking := next((case for case in cases if key not in case.columns), None):
                raise InputError(
                    f"The prompt has a placeholder for the column {key!r}, "
                    f"which the row {lacking.question[:60]!r} lacks."
                )
        notes = []
        if unfilled := [name for name in names if column_key(name) not in filled]:
            notes.append(f"No column fills these placeholders, so they stay: {listed(unfilled)}.")
        unseen = [
            key
            for key in columns
            if key not in filled and any(c.columns.get(key, "") not in c.question for c in cases)
        ]
        if unseen:
            notes.append(f"The target does not see these columns: {listed(unseen)}.")
        return cls(filled, tuple(notes))

    def messages(self, prompt: str, case: Case) -> Messages:
        """The prompt is the system prompt, unless it holds the question: then it is the message."""

        def cell(found: re.Match[str]) -> str:
            key = column_key(found[1] or found[2])
            return case.columns[key] if key in self.filled else found[0]

        prompt, rest = _PLACEHOLDER.sub(cell, prompt), case.question
        for key in self.filled:  # A column such as `context` is part of the question otherwise.
            rest = rest.replace(f"\n\n{key.capitalize()}: {case.columns[key]}", "")
        if case.question_column in self.filled:
            return Messages("", prompt + rest.removeprefix(case.columns[case.question_column]))
        return Messages(prompt, rest)

    def inputs(self, case: Case) -> str:
        """All of a row that the target sees."""
        more = (key for key in self.filled if case.columns[key] not in case.question)
        return "\n".join([case.question, *(f"{key}: {case.columns[key]}" for key in more)])
