"""How much room a writer's answer gets."""

from collections.abc import Sequence

from ..core.criteria import Criterion

ANSWER_TOKENS = 1024
"""Beside what the draft or the request calls for."""
# Generous, since most languages take more tokens than English, and writers overshoot.
_TOKENS_PER_UNIT = {
    "words": 3,
    "characters": 1,
    "sentences": 60,
    "lines": 30,
    "paragraphs": 250,
    "bullets": 60,
}
LONGEST_GUESS = 16_000
"""Of what an upper limit alone adds: "under a million characters" asks for no long text."""


def asked_tokens(criteria: Sequence[Criterion]) -> int:
    """The tokens that a text of the length which these criteria ask for or allow may take."""
    sizes = [0]
    for criterion in criteria:
        for unit, tokens in _TOKENS_PER_UNIT.items():
            least, most = (getattr(criterion.check, f"{end}_{unit}", 0) for end in ("min", "max"))
            sizes += [(least or 0) * tokens, min((most or 0) * tokens, LONGEST_GUESS)]
    return max(sizes)
