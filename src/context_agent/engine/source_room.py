"""Sources that are too long for one prompt are searched, and their best passages shown."""

from collections.abc import Sequence

from ..core.material import Source
from ..ledger.search import index_of
from ..models.endpoint import CHARACTERS_PER_TOKEN, estimate_tokens
from ..models.roles import Role
from .run import Run

USUAL_CONTEXT = 128_000
"""Tokens, for a model whose own is not known."""
MOST_EXCERPTS = 24_000
LEAST_EXCERPTS = 300
EXCERPTS = " (only excerpts: it is too long to show)"


def room_for_sources(run: Run, role: Role, beside: Sequence[str]) -> int:
    """In tokens. A quarter of the context is kept for the instructions and the answer."""
    context = run.fixed(f"context/{role}", run.models[role].context_window or USUAL_CONTEXT)
    return max(context - min(context // 4, 32_000) - estimate_tokens(*beside), LEAST_EXCERPTS)


def fitted(
    run: Run, role: Role, sources: tuple[Source, ...], about: Sequence[str], beside: Sequence[str]
) -> tuple[Source, ...]:
    """The sources, or their excerpts `about` some statements, to fit `beside` other texts."""
    if not sources:
        return sources
    room = room_for_sources(run, role, beside)
    if estimate_tokens(*(source.text for source in sources)) <= room:
        return sources
    excerpts = index_of(sources).excerpts(about, min(room, MOST_EXCERPTS) * CHARACTERS_PER_TOKEN)
    return tuple(Source(name=source.name + EXCERPTS, text=source.text) for source in excerpts)
