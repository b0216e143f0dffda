"""What the arms of `optimize.py` share: the rows, the seed prompt, the target and the scoring."""

import asyncio
import csv
import json
import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

from measuring import saved_as
from openai import OpenAI, OpenAIError
from pydantic_ai import ModelAPIError

from context_agent.rows.reading import Row

INTENTS = "Name the intent of the customer's message. Reply with one of these alone: {labels}."
SEEDS = {
    "banking": INTENTS,
    "travel": INTENTS,
    "disambiguation_qa": "Answer the question. Reply with (A), (B) or (C) alone.",
    "object_counting": "Answer the question. Reply with the number alone, in digits.",
    "sports_understanding": "Answer the question. Reply with yes or no alone.",
}
TASKS = tuple(SEEDS)
HELD_OUT = 150


@dataclass
class Task:
    name: str
    seed: str
    training: list[Row]
    validation: list[Row]
    test: list[Row]


@dataclass
class Outcome:
    prompt: str
    curve: list
    """Each best validation score, after the rollouts that had been spent when it was known."""
    rollouts: int
    proposals: int


def read_task(folder, name, training, validation, test):
    """No question is in two parts, and the same rows are held out whatever the sizes."""
    if SEEDS[name] is INTENTS:
        part = "val" if name == "banking" else "test"
        held_out = _table(folder / "clinc" / f"{name}_{part}.csv")[:HELD_OUT]
        rest = _table(folder / "clinc" / f"{name}_train.csv")
    else:
        examples = json.loads((folder / "bbh" / f"{name}.json").read_bytes())["examples"]
        pairs = list({example["input"]: example["target"] for example in examples}.items())
        random.Random(0).shuffle(pairs)
        held_out, rest = pairs[:HELD_OUT], pairs[HELD_OUT:]
    rest = [pair for pair in dict(rest).items() if pair[0] not in dict(held_out)]
    if SEEDS[name] is INTENTS:
        rest = _labels_in_turn(rest)
    seed = SEEDS[name].format(labels=", ".join(sorted({label for _, label in rest})))
    parts = rest[validation:][:training], rest[:validation], held_out[:test]
    rows = ([Row(question=q, answer=a, evaluator="exact") for q, a in part] for part in parts)
    return Task(name, seed, *rows)


def _table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [(row["question"], row["answer"]) for row in csv.DictReader(file)]


def _labels_in_turn(pairs):
    seen, turns = Counter(), {}
    for question, label in pairs:
        seen[label] += 1
        turns[question] = seen[label]
    return sorted(pairs, key=lambda pair: turns[pair[0]])


def is_right(row, answer):
    return asyncio.run(row.criterion().check.run(answer, "")).passed


class Answers:
    """A model at an OpenAI-compatible address. What it said once is read from disk ever after."""

    def __init__(self, model, url):
        self.model, self.path = model, saved_as("optimize answers", model).with_suffix(".db")
        self.client = OpenAI(base_url=url, api_key="none", timeout=None)
        self._execute("CREATE TABLE IF NOT EXISTS said (request TEXT PRIMARY KEY, reply TEXT)")

    def to(self, messages, occasion=None, **settings):
        """The text and why it ended. On another `occasion` the same messages are asked afresh."""
        request = json.dumps([messages, occasion, settings])
        saved = "SELECT reply FROM said WHERE request = ?"
        if not self._execute(saved, request):
            try:
                [choice] = self.client.chat.completions.create(
                    model=self.model, messages=messages, **settings
                ).choices
            except OpenAIError as error:
                raise ModelAPIError(self.model, f"{self.model} failed: {error}") from None
            reply = json.dumps([choice.message.content or "", choice.finish_reason])
            self._execute("INSERT OR IGNORE INTO said VALUES (?, ?)", request, reply)
        return json.loads(self._execute(saved, request)[0])

    def _execute(self, statement, *values):
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            return database.execute(statement, values).fetchone()


@dataclass
class Target:
    answers: Answers
    tokens: int

    @property
    def about(self):
        """Both proposers are told this."""
        return (
            f"The model that gets the prompt is a small one. Its reply is cut off after "
            f"{self.tokens} tokens, so it cannot reason aloud. The whole reply must be the answer."
        )

    def answer(self, prompt, question):
        messages = [
            {"role": "system", "content": prompt.strip()},
            {"role": "user", "content": question.strip()},
        ]
        text, ending = self.answers.to(messages, temperature=0, max_tokens=self.tokens)
        return f"{text} [cut off]" if ending == "length" else text.strip() or "[no answer]"
