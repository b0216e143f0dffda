"""What a training could not use or did not keep, in words for its result."""

from collections.abc import Iterable, Sequence

from .._support.errors import RunPaused
from ..core.criteria import Candidate, Criterion, Verdict
from .tuning import Tuning

MOST_NAMED = 10
CHECK_TRIES = 3
"""A check of the user's that fails on this many answers, and decides none, is broken."""


def broken_check(criteria: Sequence[Criterion], answers: Sequence[Candidate]) -> RunPaused | None:
    """The reason to stop, if a check's own failure would make an ERROR of every row."""
    for criterion in criteria:
        if not (criterion.check and criterion.check.runs_code):
            continue
        verdicts = (v for each in answers for v in each.verdicts if v.criterion == criterion.name)
        if len(errors := _if_all_errors(verdicts)) >= CHECK_TRIES:
            return RunPaused(
                f"The check of {criterion.name!r} failed on all {len(errors):,} answers so far: "
                f"{errors[0].reason.rstrip('.')}.",
                "Correct it, and resume.",
            )
    return None


def _if_all_errors(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """It reads no further than the first decision, since it is asked after every cycle."""
    errors = []
    for verdict in verdicts:
        if verdict.status != "ERROR":
            return []
        errors.append(verdict)
    return errors


def on_errors(verdicts: Sequence[Verdict]) -> list[str]:
    errors = [(v.criterion, v.reason) for v in verdicts if v.status == "ERROR"]
    return [f"Rows in ERROR, which taught nothing: {_named(errors)}."] if errors else []


def on_reflections(unreadable: Sequence[tuple[str, str]]) -> list[str]:
    said = f"{len(unreadable)} reflections were unreadable, and taught nothing"
    # Reflections end in any order, and a resumed run must say the same.
    in_order = sorted(unreadable, key=lambda pair: (len(pair[0]), pair))
    return [f"{said}: {_named(in_order)}."] if unreadable else []


def on_pruning(dropped: int, tuning: Tuning) -> list[str]:
    said = (
        f"Pruning dropped {dropped:,} of the bullets, as harmful or to keep to "
        f"{tuning.max_bullets:,} (ACE_MAX_BULLETS). `playbook history` lists them."
    )
    return [said] if dropped else []


def _named(rows: Sequence[tuple[str, str]]) -> str:
    """Rows with their reasons, as in "row 2, row 5 (the answer was empty)"."""
    reasons = dict(rows)
    by_reason: dict[str, list[str]] = {}
    for row, reason in list(reasons.items())[:MOST_NAMED]:
        by_reason.setdefault(reason.rstrip("."), []).append(row)
    named = "; ".join(f"{', '.join(ids)} ({reason})" for reason, ids in by_reason.items())
    more = len(reasons) - MOST_NAMED
    return f"{named}; and {more:,} more" if more > 0 else named
