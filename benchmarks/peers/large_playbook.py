"""The rows on a playbook of 100,000 made-up bullets. No model is called."""

import asyncio
import zlib
from statistics import median

import numpy as np

from context_agent.playbook.bullets import Bullet, Playbook
from context_agent.playbook.merge import Add, Delta, Tag, merge
from context_agent.playbook.retrieval import Index

from .table import US, Line
from .timings import REPEATS, seconds_of

SIZE = 100_000
WIDTH = 384
SEARCHES = 40


class RandomVectors:
    name = "random"

    async def embed(self, texts):
        generator = np.random.default_rng(zlib.crc32(texts[0].encode()))
        matrix = generator.standard_normal((len(texts), WIDTH), dtype=np.float32)
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def searching(peers):
    playbook, index = _playbook(SIZE), Index(RandomVectors(), None)
    with asyncio.Runner() as runner:

        def search(playbook, question):
            runner.run(index.search(playbook, [question], top_k=10, max_characters=12_000))

        matrix = runner.run(RandomVectors().embed([bullet.text for bullet in playbook.bullets]))
        first = seconds_of(search, playbook, "first")
        pairs = [
            (seconds_of(search, playbook, question), seconds_of(np.matmul, matrix, matrix[number]))
            for number, question in enumerate(_sentences(SEARCHES, 12, seed=1))
        ]
        revised = seconds_of(search, merge(playbook, _lesson(playbook)), "next")
    ours, product = map(median, zip(*pairs, strict=True))
    measured = f"{ours * 1000:.0f} ms, {ours / product:.2f} times one NumPy product"
    yield Line(f"a search of {SIZE:,} bullets", US, measured, "3 times", ours / product <= 3)
    measured = f"{revised:.2f} s after a merge, {first:.1f} s in a new process"
    yield Line("the first such search", US, measured)


def merging(peers):
    small, large = (
        median(seconds_of(merge, playbook, _lesson(playbook)) for _ in range(REPEATS))
        for playbook in map(_playbook, (SIZE // 10, SIZE))
    )
    measured = f"{small * 1000:.0f} and {large * 1000:.0f} ms, {large / small:.1f} times"
    name = f"a merge into {SIZE // 10:,} and {SIZE:,} bullets"
    yield Line(name, US, measured, "far below the square's 100 times", large / small < 20)


def _lesson(playbook):
    return Delta(changes=[Add(text="One more."), Tag(id=playbook.bullets[-1].id, helpful=1)])


def _playbook(size):
    texts = enumerate(_sentences(size, 20, seed=0), 1)
    bullets = [Bullet(id=f"misc-{n:05}", section="OTHERS", text=text) for n, text in texts]
    return Playbook(bullets=bullets, issued=size)


def _sentences(count, length, seed):
    """Words as frequent as in prose, where the commonest are in nearly every sentence."""
    letters = str.maketrans("0123456789", "abcdefghij")
    words = np.array([str(number).translate(letters) for number in range(30_000)], dtype=object)
    odds = 1 / np.arange(1, len(words) + 1)
    drawn = np.random.default_rng(seed).choice(words, (count, length), p=odds / odds.sum())
    return [" ".join(sentence) for sentence in drawn]
