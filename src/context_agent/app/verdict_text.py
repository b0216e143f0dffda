"""Verdicts as plain text, which is the same in a file and on a terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._support import keys
from ..core.claim_listing import listing, subject

if TYPE_CHECKING:
    from ..core.claims import Claim
    from ..core.criteria import Verdict

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without keys, and without the characters that would steer a terminal."""
    return _CONTROLS.sub("\ufffd", keys.redact(text))


def verdicts_text(verdicts: Sequence["Verdict"], *, every_claim: bool = False) -> str:
    """Claims that neither fail nor are undecided are only counted, unless `every_claim`."""
    lines = []
    for verdict in verdicts:
        claims = listing(verdict)
        reason = claims.reason.replace("\n", "\n      ")
        lines.append(f"{verdict.status:<5} {verdict.criterion} ({verdict.basis}): {reason}")
        lines += [f"      - {_one_line(str(repair))}" for repair in verdict.repairs]
        if claims.quote:
            lines.append(f'      "{_one_line(claims.quote)}"')
        for claim in claims.listed + (claims.others if every_claim else []):
            lines += _claim_lines(claim)
        closing = "" if every_claim else claims.count_of_others, verdict.warning
        lines += [f"      {_one_line(line)}" for line in closing if line]
    return printable("\n".join(lines)).rstrip()


def _claim_lines(claim: "Claim") -> list[str]:
    """The claim, and indented below it the note and the passages."""
    below = [claim.note, *(f'In {p.source}: "{p.text}"' for p in claim.passages)]
    head = f"      - {claim.status.capitalize()}: {_one_line(subject(claim))}"
    return [head, *(f"        {_one_line(line)}" for line in below if line)]


def _one_line(text: str) -> str:
    return " ".join(text.split())
