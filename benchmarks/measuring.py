"""What the benchmarks on real models share: saved rows, a bare model, and counts with intervals."""

import argparse
import asyncio
import json
import re
from contextlib import asynccontextmanager
from pathlib import Path

from context_agent import ACE, Budget, Store
from context_agent.core.journal import MemoryJournal, new_run_id
from context_agent.engine.run import Run
from context_agent.models.profile import LARGE
from context_agent.models.roles import Models
from context_agent.rows.scores import Score

RESULTS = Path(__file__).parent / "results"


def share(hits, total):
    """A count with its 95% Wilson interval."""
    if not total:
        return "none"
    low, high = Score(correct=hits, total=total).interval
    return f"{hits} of {total}, {hits / total:.1%} ({low:.1%} to {high:.1%})"


def slug(*words):
    return re.sub(r"\W+", "-", " ".join(map(str, words)))


def saved_as(*name):
    RESULTS.mkdir(exist_ok=True)
    return RESULTS / slug(*name)


def options(description, name, halves=True):
    """A parser with the flags that every benchmark on a real model takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model")
    if halves:
        parser.add_argument("--half", choices=["tuning", "reporting"], default="reporting")
    parser.add_argument("--name", default=name, help="another name starts afresh")
    return parser


async def each(measure, rows, at_once):
    turns = asyncio.Semaphore(at_once)

    async def in_turn(row):
        async with turns:
            return await measure(row)

    return await asyncio.gather(*map(in_turn, rows))


async def command(program, folder, *words, stdin=""):
    """What an installation's command prints. Its store and its log are kept in the folder."""
    folder.mkdir(exist_ok=True)
    running = await asyncio.create_subprocess_exec(
        *map(str, [program, *words, "--store", folder / "runs.db"]),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    out, err = await running.communicate(stdin.encode())
    with (folder / "log.txt").open("ab") as log:
        log.write(err)
    if running.returncode == 2 or not out:
        raise SystemExit(err.decode())
    return out.decode()


class Saved:
    """Finished rows, one a line, so that a stopped benchmark goes on where it was."""

    def __init__(self, *name):
        self.path = saved_as(*name).with_suffix(".jsonl")
        self.path.touch()
        self.rows = dict(map(json.loads, self.path.read_bytes().splitlines()))

    async def once(self, key, measure, *args):
        if key not in self.rows:
            self.rows[key] = await measure(*args)
            with self.path.open("a", encoding="utf-8") as file:
                print(json.dumps([key, self.rows[key]]), file=file)
        return self.rows[key]


class Playbooks:
    """Trains and scores playbooks for one task, in a store that lets each run resume."""

    def __init__(self, name, model, target_model=None, batch_size=5, **task):
        self.model, self.batch_size = model, batch_size
        self.task = task | {"target_model": target_model}
        models = (model, target_model) if target_model else (model,)
        self.store = Store(saved_as(name, *models).with_suffix(".db"))

    def trained(self, name, rows):
        ace = ACE(self.model, playbook=name, store=self.store, **self.task)
        result = finished(ace.train_sync(rows, batch_size=self.batch_size, run_id=slug(name)))
        usage = "; ".join(
            [str(result.usage), *(f"{n} by {m}" for m, n in result.answered_by.items())]
        )
        print(f"{name}: learned {len(ace.playbook.bullets)} bullets ({usage})", flush=True)
        print(*(f"  {note}" for note in result.notes), sep="\n", flush=True)
        return ace.playbook

    def score(self, name, playbook, half, rows):
        ace = ACE(self.model, playbook=playbook, store=self.store, **self.task)
        result = finished(ace.evaluate_sync(rows, run_id=slug(name, half, len(rows))))
        print(f"{name}: {share(result.best_score, len(rows))} ({result.usage})", flush=True)


def finished(result):
    if result.error:
        raise SystemExit(result.error)
    return result


class Bare:
    """The model with none of our prompts, which is what the loop is compared with."""

    def __init__(self, model):
        self.models = Models(model=model)
        # The small models here do not reason, and room for that would lift the cap on an answer.
        self.models["generator"].may_reason &= self.models.profile_of("generator") is LARGE

    @asynccontextmanager
    async def running(self):
        run = Run(MemoryJournal(new_run_id()), self.models, Budget())
        async with run.resources:
            await run.open_models()
            yield run

    async def ask(self, prompt, tokens, role="generator", instructions=""):
        async with self.running() as run:
            return (await run.ask("bare", role, instructions, prompt, answer_tokens=tokens)).text

    async def says_yes(self, question):
        answer = await self.ask(f"{question}\nAnswer yes or no.", 8, "evaluator")
        return bool(re.match(r"\W*yes", answer, re.IGNORECASE))
