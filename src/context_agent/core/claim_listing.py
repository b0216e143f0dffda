"""Which claims of a verdict a reader is shown, and what is said of the others."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # The command imports this module before it loads pydantic.
    from .claims import Claim
    from .criteria import Verdict


class Listing(NamedTuple):
    """A verdict's reason and claims, arranged so that nothing is said twice."""

    reason: str
    """The verdict's own, or a count where that would only repeat a listed claim."""
    listed: list["Claim"]
    """The failing claims, and then the undecided ones."""
    others: list["Claim"]
    quote: str | None
    """The verdict's, unless a listed claim or a repair shows the place."""

    @property
    def count_of_others(self) -> str:
        label = "Other claims" if self.listed else "Claims"
        return f"{label}: {_counted(self.others)}." if self.others else ""


def listing(verdict: "Verdict") -> Listing:
    listed = [claim for claim in verdict.claims if claim.fails]
    listed += [claim for claim in verdict.claims if claim.status == "undecided"]
    reason = verdict.reason
    if any(reason.startswith(str(claim)) for claim in listed):
        total = len(verdict.claims)
        reason = f"Of {total} claim{'s' * (total > 1)}, {_counted(listed)}."
    is_shown = verdict.repairs or any(c.fails and c.place == verdict.quote for c in listed)
    others = [c for c in verdict.claims if not c.fails and c.status != "undecided"]
    return Listing(reason, listed, others, None if is_shown else verdict.quote)


def whole_reason(verdict: "Verdict") -> str:
    """The reason, each failing claim and any warning, a line each, for a cell or a message."""
    failing = [" ".join(str(claim).split()) for claim in verdict.claims if claim.fails]
    lines = [listing(verdict).reason, *failing] if failing else [verdict.reason]
    return "\n".join(filter(None, [*lines, verdict.warning]))


def subject(claim: "Claim") -> str:
    """The words of the text, with the statement if it is a part of them or is the source's."""
    if not claim.place:
        return claim.statement
    if claim.of == "source":
        return f'{claim.statement}, given as "{claim.place}"'
    return f'"{claim.place}"' + f" ({claim.statement})" * (claim.statement != claim.place)


def _counted(claims: Sequence["Claim"]) -> str:
    return ", ".join(f"{n} {status}" for status, n in Counter(c.status for c in claims).items())
