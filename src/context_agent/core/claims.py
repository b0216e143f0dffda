"""One line of a ledger of facts: a statement, and where its evidence stands."""

from typing import Literal, NamedTuple

from .._support.frozen import Frozen

ClaimStatus = Literal["supported", "contradicted", "unsupported", "missing", "exempt", "undecided"]
FACTS = "facts_supported"
"""The name of the criterion that holds a text to its sources."""


class Odds(NamedTuple):
    """The verifier's chances, from 0 to 1, for a statement given a passage."""

    follows: float
    contradicts: float


class Passage(Frozen):
    source: str
    """The name of the document that has it."""
    text: str
    """Exactly as it stands there."""


class Claim(Frozen):
    """A statement of the text that the source must bear out, or of the source that must be kept."""

    of: Literal["text", "source"] = "text"
    statement: str
    status: ClaimStatus = "undecided"
    """Only a text's statement is `unsupported`, and only a source's is `missing`.

    An `exempt` one needs no evidence, such as a greeting, general advice or a requested change.
    """
    place: str | None = None
    """Where the text says it, exactly as it stands there."""
    start: int | None = None
    """The index in the text at which `place` begins."""
    passages: tuple[Passage, ...] = ()
    """Where the source says it, or says otherwise."""
    note: str = ""
    """What is wrong, why it is exempt, or how it follows from the passages."""
    decided_by: Literal["judge", "code", "verifier"] = "judge"
    second_opinion: ClaimStatus | None = None
    """The verifier's status for a claim that the judge decided, if it was asked."""

    @property
    def fails(self) -> bool:
        return self.status in ("contradicted", "unsupported", "missing")

    @property
    def is_disputed(self) -> bool:
        """One of the judge and the verifier passes it, and the other fails it."""
        views = {self.status, self.second_opinion}
        return "supported" in views and bool(views & {"contradicted", "unsupported"})

    def __str__(self) -> str:
        said = f'"{self.place}"' if self.place else ""
        if self.of == "source" or not said:
            said = self.statement + (f", given as {said}" if said else "")
        note = f" ({self.note.rstrip('.')})" if self.note else ""
        evidence = "".join(f' In {p.source}: "{p.text}"' for p in self.passages)
        return f"{self.status.capitalize()}: {said}{note}.{evidence}"
