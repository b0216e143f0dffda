"""What is optimised: a text, the piece of it that may change, and how a row is run with it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from ..core.criteria import Candidate
from .cases import Case

RunRow = Callable[[str, Case, str], Awaitable[Candidate]]
"""Given a candidate's whole text, a row and a key in the journal, it gets the target's answer."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    seed: str
    """The piece that may change. The proposer reads and edits this alone."""
    run_row: RunRow
    whole: Callable[[str], str] = lambda piece: piece
    """The text that is run and returned, with this piece in its place."""
    about: str = ""
    """What the proposer should know of how the piece is used."""
    max_characters: int | None = None
    """A limit that the piece's format sets."""
    refusal: Callable[[str], str] = lambda whole: ""
    """Why a candidate's whole text breaks its format, if it does."""
    instructs_the_target: bool = True
    """If not, the proposer gets no advice on how to word orders for the target."""
    calls_for_a_row: int = 1
    """At most."""
    notes: Callable[[], Sequence[str]] = tuple
    """What to add to the result's notes, when the run ends."""
