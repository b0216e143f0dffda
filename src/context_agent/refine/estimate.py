"""What refining a text costs at most, if every cycle runs and no answer needs a second try."""

from dataclasses import dataclass

from ..core.state import Usage
from ..engine import judge
from ..engine.ledger_prompts import TOKENS_PER_LINE
from ..engine.ledgers import LINES_IN_A_CALL
from ..engine.policy import Rubric
from ..engine.run import Run
from ..models.endpoint import estimate_tokens

TOKENS_IN_A_SENTENCE = 20


@dataclass(frozen=True, kw_only=True)
class Workload:
    written: int
    """Answers of the writer."""
    mutations: int
    scored: int
    """Texts, the draft too."""
    opening: int
    """Tokens at the start of each prompt."""
    text: int
    """Tokens in one text."""
    answer: int
    """Tokens in one of the writer's answers."""

    def priced(self, run: Run, rubric: Rubric) -> Usage:
        usage, prompt = Usage(), self.opening + self.text
        if calls := self.written + self.mutations:
            output = self.written * self.answer
            usage += run.models.priced("generator", calls, calls * prompt, output)
        if judged := [criterion for criterion in rubric.criteria if not criterion.check]:
            calls = self.scored * judge.most_calls(len(judged), run.models.confirms_passes)
            output = self.scored * len(judged) * judge.tokens_per_verdict(run) // 3
            ledgers = [c for c in judged if c.against and run.profile("evaluator").keeps_a_ledger]
            lists = sum(bool(criterion.covers) for criterion in ledgers)
            lines = self.text // TOKENS_IN_A_SENTENCE
            calls += lists + self.scored * (len(ledgers) - lists) * (lines // LINES_IN_A_CALL)
            output += self.scored * len(ledgers) * lines * TOKENS_PER_LINE // 4
            prompt += estimate_tokens(rubric.reference) * rubric.reference_is_draft
            usage += run.models.priced("evaluator", calls, calls * prompt, output)
        return usage
