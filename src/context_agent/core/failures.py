"""Whether a run came to nothing because a model's answers could not be used."""

from collections.abc import Sequence

from .state import PAUSES, CycleResult, ProgramResult


def wrote_nothing_usable(history: Sequence[CycleResult]) -> bool:
    """Whether there were answers, and each was cut off, empty or unreadable."""
    written = [c for cycle in history for c in cycle.candidates if c.model or c.defect]
    return bool(written) and all(candidate.defect for candidate in written)


def failed_from(result: ProgramResult) -> int | None:
    """The cycle from which unusable answers are to be asked for again, if they decided the run.

    Those that the run got over stay as they are, since all that came later rests on them.
    """
    if result.stop_reason in PAUSES:
        return 0 if result.stop_reason == "fault" and not result.history else None
    if not result.history or wrote_nothing_usable(result.history):
        return 0
    if all(verdict.status != "ERROR" for verdict in result.verdicts):
        return None
    if not result.criteria:  # Its verdicts are on rows, and what was learned cannot be undone.
        return 0 if len(result.history) == 1 else None
    return min(
        cycle.cycle
        for cycle in result.history
        for candidate in cycle.candidates
        if candidate.text == result.best_output
    )
