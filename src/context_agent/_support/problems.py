"""What went wrong and what to do about it, as data that each front puts in its own user's terms."""

import re
from collections.abc import Callable
from dataclasses import dataclass

Naming = Callable[[str, str | None], str | None]
"""Given a setting and perhaps a value, says how the user sets it, or `None` if they cannot."""

_SETTING = re.compile(r"\{(\w+)(?:=([^{}]+))?\}")
_IN_PYTHON = {
    "max_output_tokens": '`settings={"generator": {"max_tokens": ...}}`',
    "no_store": "an agent with no `store`",
    "program": "`ContextProgram`",
    "allow_exec": "`allow_exec=True`",
}


def as_argument(setting: str, value: str | None) -> str:
    """A setting as a Python caller writes it."""
    if value is not None:
        return f"`{setting}={[value] if setting == 'connections' else value!r}`"
    return _IN_PYTHON.get(setting, f"`{setting}`")


@dataclass(frozen=True)
class Problem:
    cause: str
    """One or two sentences that suit every reader, so they name no flag and no argument."""
    remedies: tuple[str, ...] = ()
    """Sentences in which `{model}` or `{input_role=draft}` stands for a setting."""

    def __post_init__(self) -> None:
        # Python gives the bytes of a file name that are not UTF-8 as text that JSON cannot hold.
        cause, *remedies = (
            t.encode(errors="replace").decode() for t in (self.cause, *self.remedies)
        )
        object.__setattr__(self, "cause", cause)
        object.__setattr__(self, "remedies", tuple(remedies))

    @property
    def settings(self) -> list[str]:
        """Those that the remedies name."""
        return [found[1] for remedy in self.remedies for found in _SETTING.finditer(remedy)]

    def worded(self, name: Naming, otherwise: str = "") -> str:
        """The cause, with the remedies that are open to this user, or else with `otherwise`."""
        advice = [
            _SETTING.sub(lambda found: name(found[1], found[2]) or "", remedy)
            for remedy in self.remedies
            if all(name(found[1], found[2]) for found in _SETTING.finditer(remedy))
        ]
        if self.remedies and not advice:
            advice = [otherwise]
        return " ".join([self.cause, *advice]).strip()

    def __add__(self, other: "Problem") -> "Problem":
        return Problem(f"{self.cause} {other.cause}", self.remedies + other.remedies)

    def __str__(self) -> str:
        return self.worded(as_argument)
