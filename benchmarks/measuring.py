"""What the benchmarks on real models share: saved rows, a bare model, and counts with intervals."""

import json
import re
from pathlib import Path

from context_agent import Budget
from context_agent.journal import MemoryJournal, new_run_id
from context_agent.models.roles import Models
from context_agent.playbook.scores import Score
from context_agent.run import Run

RESULTS = Path(__file__).parent / "results"


def share(hits, total):
    """A count with its 95% Wilson interval."""
    if not total:
        return "none"
    low, high = Score(correct=hits, total=total).interval
    return f"{hits} of {total}, {hits / total:.1%} ({low:.1%} to {high:.1%})"


class Saved:
    """Finished rows, one a line, so that a stopped benchmark goes on where it was."""

    def __init__(self, *name):
        RESULTS.mkdir(exist_ok=True)
        self.path = RESULTS / (re.sub(r"[^\w.]+", "-", "-".join(map(str, name))) + ".jsonl")
        self.path.touch()
        self.rows = dict(map(json.loads, self.path.read_bytes().splitlines()))

    async def once(self, key, measure, *args):
        if key not in self.rows:
            self.rows[key] = await measure(*args)
            with self.path.open("a", encoding="utf-8") as file:
                print(json.dumps([key, self.rows[key]]), file=file)
        return self.rows[key]


class Bare:
    """The model with none of our prompts, which is what the loop is compared with."""

    def __init__(self, model):
        self.models = Models(model=model)

    async def ask(self, prompt, tokens, role="generator"):
        run = Run(MemoryJournal(new_run_id()), self.models, Budget())
        async with run.resources:
            await run.open_models()
            return (await run.ask("bare", role, "", prompt, answer_tokens=tokens)).text

    async def says_yes(self, question):
        answer = await self.ask(f"{question}\nAnswer yes or no.", 8, "evaluator")
        return bool(re.match(r"\W*yes", answer, re.IGNORECASE))
