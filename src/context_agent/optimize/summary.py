"""What a search came to, as a record and in words."""

from collections.abc import Callable, Iterable

from ..checks.finding import clip
from ..core.optimization import AskedRow, Optimization, PairedComparison, Part, TriedPrompt
from .paired import compare, in_words
from .search import Entrant, Search


def record(search: Search, whole: Callable[[str], str]) -> Optimization:
    split, entrants = search.split, search.entrants
    raced = sum(bool(entrant.answers) for entrant in entrants[1:])
    validation = _compared(search, split.validation, "validation", max(raced, 1))
    test = _compared(search, split.test, "test", 1)
    deciding = test if split.test else validation
    asked = {id for entrant in entrants for id in entrant.answers}
    return Optimization(
        rows=tuple(
            AskedRow(
                id=id,
                part=split.part_of(id),
                question=case.question,
                expected=case.answer,
                required=case.required,
            )
            for id, case in split.rows.items()
            if id in asked
        ),
        candidates=tuple(
            TriedPrompt(
                number=entrant.number,
                parent=entrant.parent.number if entrant.parent else None,
                text=whole(entrant.text),
                change=entrant.change,
                fate=entrant.fate,
                reason=entrant.reason,
                answers=entrant.answers,
                accepted_at=entrant.accepted_at,
                validation_score=search.validation_score(entrant),
                removed=entrant.removed,
            )
            for entrant in entrants
        ),
        best=search.best.number,
        returned=0 if test and test.after < test.before else search.best.number,
        rollouts=search.spent,
        rollout_budget=search.budget,
        proposer_calls=search.rounds,
        validation=validation,
        test=test,
        gain_is_shown=bool(deciding and deciding.gain_is_shown),
    )


def notes(search: Search, record: Optimization, unreadable: int) -> tuple[str, ...]:
    returned = search.entrants[record.returned]
    said = [
        f"Rollouts: {record.rollouts:,} of {record.rollout_budget:,}. "
        f"Candidates: {len(record.candidates) - 1:,}."
    ]
    for comparison in filter(None, (record.validation, record.test)):
        as_it_is = f"On {comparison.rows:,} {comparison.part} rows: {comparison.before:,} right."
        said.append(in_words(comparison) if record.best else as_it_is)
    said.append(_conclusion(search, record))
    said += [
        f"Removed or changed, as {', '.join(rows)} showed it to be wrong: {clip(item, 200)!r}"
        for item, rows in returned.removed.items()
    ]
    if failing := returned.wrong(search.split.required):
        said.append(f"Required, and still wrong: {', '.join(failing)}.")
    answers = [answer for entrant in search.entrants for answer in entrant.answers.values()]
    if errors := [answer.reason for answer in answers if answer.status == "ERROR"]:
        said.append(f"Answers with no verdict, which prove nothing: {len(errors):,} ({errors[0]}).")
    if unreadable:
        said.append(f"Replies of the proposer that could not be read: {unreadable}.")
    return tuple(said)


def progress(search: Search, entrant: Entrant) -> str:
    score = (
        f"{search.validation_score(entrant)} of {len(search.split.validation):,} validation rows"
    )
    if entrant.fate == "seed":
        return f"The prompt as it is gets {score} right"
    if entrant.fate == "accepted":
        return f"Candidate {entrant.number} is the best so far, with {score} right"
    return f"Candidate {entrant.number} was {entrant.fate}: {entrant.reason}"


def _conclusion(search: Search, record: Optimization) -> str:
    if len(search.entrants) < 2:
        return "No candidate was tried, so the prompt is unchanged."
    if not record.best:
        return "No candidate did better, so the prompt is unchanged."
    if not record.returned:
        return "The best candidate did worse on the test rows, so the prompt is unchanged."
    if search.split.test and not record.test:
        return "No gain is shown yet: the test rows have not been scored."
    part = "test" if record.test else "validation"
    if record.gain_is_shown:
        return f"The {part} rows show a gain."
    return f"No gain is shown: the {part} rows are too few to tell this difference from chance."


def _compared(
    search: Search, rows: Iterable[str], part: Part, chosen_among: int
) -> PairedComparison | None:
    seed, best = search.seed, search.best
    if not rows or seed.unanswered(rows) or best.unanswered(rows):
        return None
    return compare(seed.answers, best.answers, rows, part, chosen_among)
