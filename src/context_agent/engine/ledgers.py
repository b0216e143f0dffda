"""Judging with a ledger of claims, for the criteria that compare a text with something."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import anyio

from .._support.concurrency import side_by_side
from ..checks import Keeps
from ..core.claims import FACTS, Claim
from ..core.criteria import Candidate, Criterion, Verdict
from ..core.material import Source
from ..ledger.lines import by_code, lines_of_the_draft, lines_of_the_text, with_claims
from ..ledger.memory import Memory
from ..ledger.worksheet import Worksheet
from .judge import judge
from .policy import Rubric
from .run import Run
from .source_items import items_of
from .source_room import fitted
from .verifying import in_place_of_the_judge, is_for_the_verifier, with_second_opinion, with_warning

LINES_IN_A_CALL = 50
A_GUESS = (
    "A small judge's pass on facts is little better than a guess. Check the text yourself, or use "
    "a stronger judge."
)
_Subject = tuple[Criterion, str, tuple[Source, ...]]
_WORST_FIRST = "FAIL", "ERROR", "PASS"


@dataclass
class Ledgers:
    """One run's way to the judge. What a ledger has settled once, it does not ask again."""

    run: Run
    _memories: dict[_Subject, Memory] = field(default_factory=dict)
    _items: dict[_Subject, list[Claim] | None] = field(default_factory=dict)
    _listing: dict[_Subject, anyio.Lock] = field(default_factory=lambda: defaultdict(anyio.Lock))

    @property
    def are_kept(self) -> bool:
        return self.run.profile("evaluator").keeps_a_ledger

    async def judge(
        self, key: str, rubric: Rubric, criteria: Sequence[Criterion], text: str
    ) -> list[Verdict]:
        """A verdict on each of these criteria. Raises `RunPaused`."""
        if not criteria:
            return []
        if any(c.against for c in criteria) and self.are_kept:
            verdicts = await self._with_ledgers(key, rubric, criteria, text)
            return [
                await with_second_opinion(self.run, f"{key}/second-opinion", rubric, text, verdict)
                if is_for_the_verifier(criterion)
                else verdict
                for criterion, verdict in zip(criteria, verdicts, strict=True)
            ]
        if not any(map(is_for_the_verifier, criteria)):
            return await self._without_ledgers(key, rubric, criteria, text)
        facts = await in_place_of_the_judge(self.run, f"{key}/verifier", rubric, text)
        if isinstance(facts, str):
            verdicts = await self._without_ledgers(key, rubric, criteria, text)
            return [with_warning(v, facts) if v.criterion == FACTS else v for v in verdicts]
        others = [criterion for criterion in criteria if not is_for_the_verifier(criterion)]
        return [facts, *await self._without_ledgers(key, rubric, others, text)]

    def learn(self, rubric: Rubric, candidate: Candidate) -> None:
        """Call it between cycles, so that a replay knows the same at each point."""
        claims = {verdict.criterion: verdict.claims for verdict in candidate.verdicts}
        for criterion in rubric.criteria:
            if claims.get(criterion.name):
                self._memory(rubric, criterion).learn(candidate.text, claims[criterion.name])

    async def _without_ledgers(
        self, key: str, rubric: Rubric, criteria: Sequence[Criterion], text: str
    ) -> list[Verdict]:
        verdicts = await self._ask(key, rubric, text, criteria, {})
        return [_guessed(c, v, rubric, text) for c, v in zip(criteria, verdicts, strict=True)]

    async def _with_ledgers(
        self, key: str, rubric: Rubric, criteria: Sequence[Criterion], text: str
    ) -> list[Verdict]:
        known: dict[str, list[Claim]] = {}
        sheets: dict[Criterion, list[Worksheet]] = {}
        unlisted = set()
        for criterion in (criterion for criterion in criteria if criterion.against):
            if (lines := await self._lines(rubric, criterion, text)) is None:
                unlisted.add(criterion.name)
            known[criterion.name], lines = self._memory(rubric, criterion).recall(text, lines or [])
            rules = await _rules_among(lines, rubric, criterion, text)
            parts = (lines[n : n + LINES_IN_A_CALL] for n in range(0, len(lines), LINES_IN_A_CALL))
            sheets[criterion] = [Worksheet(text, rubric.evidence, part, rules) for part in parts]

        # The first part of each ledger goes with all the criteria, and any further part alone.
        calls = [(criteria, {c.name: parts[0] for c, parts in sheets.items() if parts})]
        calls += [([c], {c.name: part}) for c, parts in sheets.items() for part in parts[1:]]
        answers = await side_by_side(
            self._ask(f"{key}/part/{number}" if number else key, rubric, text, *call)
            for number, call in enumerate(calls)
        )
        verdicts = []
        for criterion in criteria:
            said = [v for answer in answers for v in answer if v.criterion == criterion.name]
            verdict = min(said, key=lambda verdict: _WORST_FIRST.index(verdict.status))
            if criterion.name in unlisted and verdict.status == "PASS":
                doubt = "the judge gave no usable list of what the sources have"
                verdict = verdict.model_copy(update={"status": "ERROR", "reason": doubt})
            elif criterion.against:
                entered = (claim for sheet in sheets[criterion] for claim in sheet.claims)
                verdict = with_claims(verdict, [*known[criterion.name], *entered])
            if criterion.covers and verdict.status == "PASS" and not verdict.claims:
                verdict = with_warning(verdict, f"The judge found no item for {criterion.name}.")
            verdicts.append(verdict)
        return verdicts

    async def _ask(
        self,
        key: str,
        rubric: Rubric,
        text: str,
        criteria: Sequence[Criterion],
        sheets: dict[str, Worksheet],
    ) -> list[Verdict]:
        """Of sources too long for one prompt, it shows the passages that bear on these lines."""
        if rubric.sources:
            lines = [line for sheet in sheets.values() for line in sheet.lines]
            about = [line.statement for line in lines or lines_of_the_text(text, rubric.is_code)]
            beside = rubric.request, rubric.reference, text, *about
            rubric = rubric.with_sources(
                fitted(self.run, "evaluator", rubric.sources, about, beside)
            )
        return await judge(self.run, key, rubric, criteria, text, sheets)

    async def _lines(self, rubric: Rubric, criterion: Criterion, text: str) -> list[Claim] | None:
        if criterion.covers:
            async with self._listing[subject := _subject(rubric, criterion)]:
                if subject not in self._items:
                    self._items[subject] = await items_of(self.run, rubric, criterion)
            return self._items[subject]
        if criterion.against == "draft":
            return lines_of_the_draft(rubric.reference, text, rubric.is_code)
        return lines_of_the_text(text, rubric.is_code)

    def _memory(self, rubric: Rubric, criterion: Criterion) -> Memory:
        return self._memories.setdefault(_subject(rubric, criterion), Memory(rubric.is_code))


async def _rules_among(
    lines: Sequence[Claim], rubric: Rubric, criterion: Criterion, text: str
) -> set[Claim]:
    """The draft's changed rules, if code cannot find them all in the text by their words."""
    rules: set[Claim] = set()
    for veto in rubric.vetoes.get(criterion.name, ()):
        if isinstance(veto, Keeps) and not (await veto.evaluate(rubric.case(text))).passed:
            rules |= {line for line in lines if veto.protected_in(line.statement)}
    return rules


def _subject(rubric: Rubric, criterion: Criterion) -> _Subject:
    return criterion, rubric.reference, rubric.evidence


def _guessed(criterion: Criterion, verdict: Verdict, rubric: Rubric, text: str) -> Verdict:
    """A small judge's word on the text as a whole, beside what code finds for each sentence."""
    if criterion.against == "sources" and not criterion.covers:
        claims = [
            by_code(line, rubric.evidence) for line in lines_of_the_text(text, rubric.is_code)
        ]
        if any(claim.fails for claim in claims):
            return with_claims(verdict, claims)
        verdict = verdict.model_copy(update={"claims": tuple(claims)})
    is_a_guess = criterion.against and verdict.status == "PASS"
    return verdict.model_copy(update={"warning": A_GUESS}) if is_a_guess else verdict
