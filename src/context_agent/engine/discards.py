"""Which entries a run takes out of its journal when it fails, so that a resume asks afresh."""

from dataclasses import dataclass, field
from itertools import accumulate

from ..core.editions import cycle_of
from ..core.journal import CAREFUL
from ..models.roles import Role

_CHOSEN_FOR_THE_MODEL: dict[Role, tuple[str, ...]] = {
    "generator": ("candidates", "mutates"),
    "evaluator": (CAREFUL,),
}
"""What a run fixes beside a role's profile."""


@dataclass
class Discards:
    """What one process has seen of a run, recorded or read back."""

    entries: set[str] = field(default_factory=set)
    unusable: set[str] = field(default_factory=set)
    """Positions under which nothing was of use."""
    profiled: set[Role] = field(default_factory=set)
    answers: dict[str, Role] = field(default_factory=dict)
    """Those that were asked for by a profile."""
    tool_requests: set[str] = field(default_factory=set)
    """Answers that called a tool. They stay, so that the call is not made again."""

    def failures(self, first_cycle: int) -> set[str]:
        """The unusable entries of this cycle and those after it."""
        return {
            key
            for key in self.entries - self.tool_requests
            if (cycle_of(key) or 0) >= first_cycle
            and self.unusable.intersection(accumulate(key.split("/"), "{}/{}".format))
        }

    def choices_freed_by(self, failures: set[str]) -> set[str]:
        """A role that has no answer left may be asked in the way that suits its next model."""
        bound = {role for key, role in self.answers.items() if key not in failures}
        return {
            key
            for role in self.profiled - bound
            for key in (f"profile/{role}", *_CHOSEN_FOR_THE_MODEL.get(role, ()))
        }
