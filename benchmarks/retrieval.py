"""Measure how quickly retrieval finds bullets, and how often it finds the right one.

python benchmarks/retrieval.py [FOLDER] [--only speed|hits] [--bullets 100000]

FOLDER has banking_train.csv and banking_val.csv: the banking intents of CLINC150, in the columns
`question` and `answer`. The hit rates are for choosing weights, so they use validation rows.
"""

import argparse
import asyncio
import csv
import random
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean, median
from time import perf_counter

import numpy as np

from context_agent.playbook.bullets import Bullet, Playbook
from context_agent.playbook.embedders import Embedder, Matrix, choose_embedder
from context_agent.playbook.retrieval import Index, Weights

WIDTH = 384
SEARCHES = 40
TRAINING_ROWS = 75
DRAWS = 5
TOPS = (1, 3, 5)
Row = tuple[str, str]


class Synthetic:
    name = "synthetic"

    async def embed(self, texts: Sequence[str]) -> Matrix:
        generator = np.random.default_rng(zlib.crc32(texts[0].encode()))
        matrix = generator.standard_normal((len(texts), WIDTH), dtype=np.float32)
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


class Remembering:
    """Embeds each text once, however many indexes ask for it."""

    def __init__(self, embedder: Embedder) -> None:
        self.name, self._embedder = embedder.name, embedder
        self._known: dict[str, Matrix] = {}

    async def embed(self, texts: Sequence[str]) -> Matrix:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, await self._embedder.embed(new), strict=True))
        return np.stack([self._known[text] for text in texts])


def sentences(count: int, length: int, seed: int) -> list[str]:
    """Words as frequent as in prose, where the commonest are in nearly every sentence."""
    letters = str.maketrans("0123456789", "abcdefghij")
    words = np.array([str(number).translate(letters) for number in range(30_000)], dtype=object)
    odds = 1 / np.arange(1, len(words) + 1)
    drawn = np.random.default_rng(seed).choice(words, (count, length), p=odds / odds.sum())
    return [" ".join(sentence) for sentence in drawn]


async def speed(size: int) -> None:
    texts = sentences(size, 20, seed=0)
    bullets = [Bullet(id=f"misc-{n:06}", section="OTHERS", text=t) for n, t in enumerate(texts)]
    playbook, index = Playbook(bullets=tuple(bullets)), Index(Synthetic(), None)
    matrix = await Synthetic().embed(texts)

    async def timed(playbook: Playbook, question: str) -> float:
        start = perf_counter()
        await index.search(playbook, [question], top_k=10, max_characters=12_000)
        return perf_counter() - start

    first, searches, products = await timed(playbook, "first"), [], []
    for number, question in enumerate(sentences(SEARCHES, 12, seed=1)):
        searches.append(await timed(playbook, question))
        start = perf_counter()
        matrix @ matrix[number % size]
        products.append(perf_counter() - start)
    added = Bullet(id="sai-00001", section="OTHERS", text="one more")
    revised = await timed(playbook.model_copy(update={"bullets": (*bullets, added)}), "next")

    search, product = median(searches), median(products)
    print(f"{size:,} bullets, {WIDTH} dimensions, median of {SEARCHES} new questions")
    print(f"  one NumPy product            {product * 1000:9.1f} ms")
    print(f"  one search                   {search * 1000:9.1f} ms  ({search / product:.2f} times)")
    print(f"  first search of a revision   {revised * 1000:9.1f} ms")
    print(f"  first search of all          {first * 1000:9.1f} ms")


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
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", choices=["speed", "hits"])
    parser.add_argument("--bullets", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.only != "hits":
        asyncio.run(speed(arguments.bullets))
    if arguments.only == "speed":
        return
    files = ("banking_train.csv", "banking_val.csv")
    if arguments.folder and all((arguments.folder / file).is_file() for file in files):
        asyncio.run(hit_rates(arguments.folder))
    else:
        print(f"Hit rates skipped: name a folder that has {' and '.join(files)}.")


if __name__ == "__main__":
    main()
