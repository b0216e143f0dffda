"""What code refuses in a candidate, before any rollout is spent on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..checks import Keeps
from ..checks.finding import clip
from ..checks.keeping import Kind
from ..checks.literals import quoted
from ..files.columns import column_key
from .copying import Copying
from .template import placeholders_in

ALWAYS_KEPT: tuple[Kind, ...] = ("name", "frontmatter", "placeholders")
KEPT_UNLESS_WRONG: tuple[Kind, ...] = ("rules", "code_blocks", "commands", "links", "numbers")
ROOM_TO_GROW = 1500
"""Characters. A long prompt may grow by half."""


def usual_limit(seed: str) -> int:
    return len(seed) + max(ROOM_TO_GROW, len(seed) // 2)


@dataclass(frozen=True)
class Guards:
    seed: str
    max_characters: int
    copying: Copying | None
    """`None` where examples were asked for."""
    breaks_format: Callable[[str], str] = lambda text: ""

    def protected(self, kinds: Sequence[Kind]) -> list[str]:
        return [item for kind in kinds for item in Keeps(keeps=kind).protected_in(self.seed)]

    def lost(self, text: str, kinds: Sequence[Kind] = KEPT_UNLESS_WRONG) -> list[str]:
        return [item for kind in kinds for item in Keeps(keeps=kind).lost(text, self.seed)]

    def refusal(self, text: str, shown_wrong: Sequence[str]) -> str:
        """Why the text may not compete, or "". It may lack only the parts in `shown_wrong`."""
        if not text.strip():
            return "it is empty"
        if len(text) > self.max_characters:
            return f"it has {len(text):,} characters, and may have {self.max_characters:,}"
        lost = [item for item in self.lost(text) if item not in shown_wrong]
        if lost := self.lost(text, ALWAYS_KEPT) + lost:
            return f"it loses {_few(lost)}"
        known = set(map(column_key, placeholders_in(self.seed)))
        if new := [name for name in placeholders_in(text) if column_key(name) not in known]:
            return f"it adds a placeholder that nothing would fill: {_few(new)}"
        if copied := self.copying and self.copying.found_in(text):
            return f"it copies from the rows: {_few(copied)}"
        return self.breaks_format(text)


def _few(items: Sequence[str]) -> str:
    return quoted(*(clip(item, 200) for item in items[:3]))
