"""A question about a text, its answer, and a text with its answers."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from .._support.frozen import Frozen
from ..checks import Check, WrittenCheck
from .claims import Claim
from .material import ToolCall

Status = Literal["PASS", "FAIL", "ERROR"]
Basis = Literal["checked", "quoted", "asserted"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class Criterion(Frozen):
    """One PASS/FAIL question. Its `check` decides it if it has one; otherwise the judge does."""

    name: Name
    pass_when: str = ""
    fail_when: str = ""
    check: Check | None = None
    required: bool = False
    """A required pass is never given up for other passes."""
    must: Literal["have", "lack", "be"] = "have"
    """Whether the text must have something, lack something, or be something throughout.

    Only the first can be shown by a quotation, and it passes only with one.
    """
    against: Literal["draft", "sources"] | None = None
    """What the judge compares the text with, claim by claim."""
    covers: str = Field(default="", exclude_if=lambda covers: not covers)
    """The items of `against` that must all be in the text, such as "every current medicine"."""

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        if self.check is None and not self.pass_when.strip():
            raise ValueError(f"criterion {self.name!r} needs `pass_when` or `check`")
        if self.covers and (self.check or not self.against):
            raise ValueError(f"criterion {self.name!r} has `covers`, so it needs `against`")
        return self

    @property
    def wording(self) -> str:
        return self.pass_when or (self.check.describe() if self.check else "")

    @property
    def code(self) -> str:
        """That of a written check, to be shown beside the wording."""
        return self.check.code.rstrip() if isinstance(self.check, WrittenCheck) else ""

    @property
    def is_about_a_description(self) -> bool:
        """For a skill, whether its description decides this."""
        return not self.against and "description" in self.wording.lower()

    @property
    def basis(self) -> Basis:
        """What a pass rests on."""
        if self.check:
            return "checked"
        return "quoted" if self.must == "have" and not self.against else "asserted"


class Repair(Frozen):
    """One fault that the judge found, and how to fix it."""

    place: str | None = None
    """The passage at fault, exactly as it stands in the text. `None` if something is missing."""
    fault: str
    fix: str = ""

    def __str__(self) -> str:
        place = f'At "{self.place}": ' if self.place else ""
        return place + self.fault + (f" Fix: {self.fix}" if self.fix else "")


class Verdict(Frozen):
    """How one text did on one criterion, and why."""

    criterion: str
    status: Status
    basis: Basis
    """`checked`: code decided. `quoted`: code found the judge's quotation. `asserted`: its word."""
    reason: str
    quote: str | None = None
    """The evidence, exactly as it stands in the text."""
    distance: float = 0
    """How far a failed check is from passing, in its own unit."""
    mendable: bool = True
    """False for a fault that the draft came with, and that no edit can mend."""
    repairs: tuple[Repair, ...] = ()
    """For a FAIL from a large judge, every fault that it found."""
    claims: tuple[Claim, ...] = ()
    """The ledger of a criterion that has `against`."""
    warning: str = ""
    """Why to trust it less than it seems."""


class Candidate(Frozen):
    """A text that competes, with the verdicts that it has so far."""

    text: str
    task: str = ""
    verdicts: tuple[Verdict, ...] = ()
    trace: str = ""
    """How the text was arrived at: reasoning, tool calls, or the edits that were refused."""
    used: tuple[str, ...] = ()
    """The ids of the things in its prompt that the writer says it relied on."""
    mended: tuple[str, ...] = ()
    """The criteria for which code changed what the model wrote."""
    tool_calls: tuple[ToolCall, ...] = ()
    """Those that it may rest on: its own, after those of the text that it revises."""
    output: Any = Field(default=None, exclude=True, repr=False)
    """What a user's own agent returned. It is not stored."""
    defect: str | None = None
    """Why the reply cannot be used, such as having been cut off. It then gets no verdicts."""
    unfinished: bool = False
    """The run paused before every verdict was in."""
    model: str | None = None
    """The model that wrote it; `None` for a text that the user gave."""

    @property
    def score(self) -> int:
        return len(self.names("PASS"))

    @property
    def faults(self) -> list[Verdict]:
        """The failures that another try could mend."""
        return [v for v in self.verdicts if v.status == "FAIL" and v.mendable]

    def names(self, *statuses: Status) -> set[str]:
        """The criteria on which it has one of these statuses."""
        return {verdict.criterion for verdict in self.verdicts if verdict.status in statuses}
