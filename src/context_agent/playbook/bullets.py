"""A playbook and its bullets."""

import re
import unicodedata
from collections import Counter
from typing import Literal

from pydantic import Field, NonNegativeInt, field_validator

from .._support.frozen import Frozen

SECTIONS = {
    "STRATEGIES & INSIGHTS": "sai",
    "FORMULAS & CALCULATIONS": "calc",
    "CODE SNIPPETS & TEMPLATES": "code",
    "COMMON MISTAKES TO AVOID": "err",
    "PROBLEM-SOLVING HEURISTICS": "ph",
    "CONTEXT CLUES & INDICATORS": "ctx",
    "OTHERS": "misc",
}
"""The usual sections, with the prefix of their ids. Any other section takes `misc`."""
ID = r"[a-z]{2,12}-\d{5,}"
# Without its counters, an id is told from a code such as (iso-20022) by its leading zero.
_PADDED = r"[a-z]{2,12}-0\d{4}"
_LABEL = re.compile(
    rf"[ \t]?(?:(?:\[{ID}\] *)?\(?helpful=\d+,? *harmful=\d+\)?(?: *::)?"
    rf"|[\[(]{_PADDED}(?:, *{_PADDED})*[\])]:?"
    rf"|\b(?:{'|'.join(SECTIONS.values())})-0\d{{4}}\b:?)"
)


class Bullet(Frozen):
    """One lesson."""

    id: str
    section: str
    text: str = Field(min_length=1)
    helpful: NonNegativeInt = 0
    harmful: NonNegativeInt = 0
    run_id: str | None = None
    """The run that added it."""
    questions: tuple[str, ...] = ()
    """The questions that taught it. Retrieval matches on these as well as on the text."""
    revision: NonNegativeInt = 0
    """The revision in which this bullet was last added, changed or found helpful."""

    @property
    def is_harmful(self) -> bool:
        return self.harmful > self.helpful

    def __str__(self) -> str:
        return f"[{self.id}] {self.text}"


class Playbook(Frozen):
    """Bullets, and the task that they are for. Its JSON is the export format."""

    version: Literal[1] = 1
    name: str = "default"
    revision: NonNegativeInt = 0
    instructions: str = ""
    """What the task is."""
    choices: tuple[str, ...] = ()
    """If there are any, every answer is one of them."""
    reasoning: bool = True
    """Whether the model reasons before it answers."""
    issued: NonNegativeInt = 0
    """How many ids were ever given out, so that a retired bullet's is not used again."""
    bullets: tuple[Bullet, ...] = ()

    @field_validator("bullets")
    @classmethod
    def _have_their_own_ids(cls, bullets: tuple[Bullet, ...]) -> tuple[Bullet, ...]:
        for repeated, times in Counter(bullet.id for bullet in bullets).most_common(1):
            if times > 1:
                raise ValueError(f"{times} bullets have the id {repeated}")
        return bullets

    @property
    def is_bare_choice(self) -> bool:
        return bool(self.choices) and not self.reasoning

    def choices_in(self, text: str) -> set[str]:
        """The choices that a text names. In "not spam" it does not also find "spam"."""
        by_name = {choice.lower(): choice for choice in self.choices}
        # "A" and "no" are everyday words too, so they count only where they are given as answers.
        names = "|".join(
            rf"(?:(?<=answer is )|(?<=answer )|(?<=[\"'`])){re.escape(name)}"
            if len(name) < 4
            else re.escape(name)
            for name in sorted(by_name, key=len, reverse=True)
        )
        found = re.findall(rf"(?<!\w)(?:{names})(?!\w)", text.lower()) if names else []
        return {by_name[name] for name in found}

    def by_section(self) -> dict[str, list[Bullet]]:
        sections: dict[str, list[Bullet]] = {section: [] for section in SECTIONS}
        for bullet in self.bullets:
            sections.setdefault(bullet.section, []).append(bullet)
        return {section: bullets for section, bullets in sections.items() if bullets}


def without_labels(text: str) -> str:
    """A bullet's text without the ids and counters that a model echoed into it."""
    return _LABEL.sub("", text).strip()


def normalized(text: str) -> str:
    """The key by which two texts count as the same: without case, spacing or a final full stop.

    Nothing looser is safe: by cosine, "multiply by 100" is nearly "divide by 100".
    """
    return (
        " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".").rstrip()
    )
