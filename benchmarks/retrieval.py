"""Measure how often retrieval finds the right bullet.

python benchmarks/retrieval.py FOLDER

FOLDER has banking_train.csv and banking_val.csv: the banking intents of CLINC150, in the columns
`question` and `answer`. The hit rates are for choosing weights, so they use validation rows.
"""

import argparse
import asyncio
import csv
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from context_agent.playbook.bullets import Bullet, Playbook
from context_agent.playbook.embedders import Embedder, Matrix, choose_embedder
from context_agent.playbook.retrieval import Index, Weights

TRAINING_ROWS = 75
DRAWS = 5
TOPS = (1, 3, 5)
Row = tuple[str, str]


class Remembering:
    """Embeds each text once, however many indexes ask for it."""

    def __init__(self, embedder: Embedder) -> None:
        self.name, self._embedder = embedder.name, embedder
        self._known: dict[str, Matrix] = {}

    async def embed(self, texts: Sequence[str]) -> Matrix:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, await self._embedder.embed(new), strict=True))
        return np.stack([self._known[text] for text in texts])


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["question"], row["answer"]) for row in csv.DictReader(file)]


def playbook_of(rows: Sequence[Row], seed: int, with_questions: bool) -> Playbook:
    """A bullet for each intent, named in its section. Counts and ages are noise, on purpose."""
    chance, taught = random.Random(seed), defaultdict(list)
    for question, intent in chance.sample(rows, TRAINING_ROWS):
        taught[intent].append(question)
    bullets = [
        Bullet(
            id=f"misc-{number:05}",
            section=intent,
            text=f"When the customer asks about {intent.replace('_', ' ')}, answer {intent}.",
            questions=tuple(questions) if with_questions else (),
            helpful=chance.randrange(10),
            harmful=chance.randrange(2),
            revision=chance.randrange(100),
        )
        for number, (intent, questions) in enumerate(taught.items())
    ]
    return Playbook(revision=100, bullets=tuple(bullets))


def codes() -> tuple[Playbook, list[Row]]:
    """Made-up bullets that only an error code tells apart, and a question for each."""
    chance = random.Random(0)
    remedies = ["retry in an hour", "ask for another card", "reset the PIN", "call the branch"]
    asks = ["my card shows {}, what now?", "what does {} mean", "the payment failed with error {}"]
    names = [f"E-{number}" for number in range(4000, 4060)]
    bullets = [
        Bullet(
            id=f"err-{number:05}",
            section=code,
            text=f"On error {code}, {chance.choice(remedies)}.",
            helpful=chance.randrange(10),
            harmful=chance.randrange(2),
        )
        for number, code in enumerate(names)
    ]
    return Playbook(bullets=tuple(bullets)), [(chance.choice(asks).format(c), c) for c in names]


async def rates(
    index: Index, playbooks: Sequence[Playbook], rows: Sequence[Row], tops: Sequence[int]
) -> str:
    ranked: list[tuple[str, list[str]]] = []
    for playbook in playbooks:
        found = await index.search(playbook, [q for q, _ in rows], top_k=5, max_characters=12_000)
        for (_, intent), hits in zip(rows, found, strict=True):
            ranked.append((intent, [hit.bullet.section for hit in hits]))
    return "".join(f"{mean(i in got[:k] for i, got in ranked):8.1%}" for k in tops)


async def hit_rates(folder: Path) -> None:
    training, validation = read(folder / "banking_train.csv"), read(folder / "banking_val.csv")
    embedder = choose_embedder("local", None, print)
    assert embedder
    local = Remembering(embedder)
    indexes: Mapping[str, Index] = {
        "none": Index(None, None),
        "local, meaning alone": Index(local, None, Weights(words=0)),
        **{
            f"local, words {share}": Index(local, None, Weights(words=share))
            for share in (0.1, 0.15, 0.2, 0.25, 0.35, 0.5)
        },
        "local, defaults": Index(local, None),
        "  without counts and age": Index(local, None, Weights(helpful=0, harmful=0, freshness=0)),
    }
    taught = [playbook_of(training, seed, True) for seed in range(DRAWS)]
    bare = [playbook_of(training, seed, False) for seed in range(DRAWS)]
    coded, asked = codes()
    print(f"{len(validation)} validation rows, mean of {DRAWS} draws of {TRAINING_ROWS} rows")
    print(f"  {'':26}   top 1   top 3   top 5   codes")
    for name, index in indexes.items():
        intents = await rates(index, taught, validation, TOPS)
        print(f"  {name:26}{intents}{await rates(index, [coded], asked, [1])}")
    by_text = await rates(Index(local, None), bare, validation, TOPS)
    print(f"  {'  without questions':26}{by_text}")
    print(f"  codes: top 1 among {len(asked)} made-up bullets that differ in an error code")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name in ("banking_train.csv", "banking_val.csv"):
        if not (folder / name).is_file():
            parser.error(f"{folder} has no {name}")
    asyncio.run(hit_rates(folder))


if __name__ == "__main__":
    main()
