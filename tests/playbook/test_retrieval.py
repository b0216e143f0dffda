import asyncio
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from context_agent._support.errors import ModelFault
from context_agent.playbook.bullets import Bullet, Playbook
from context_agent.playbook.merge import Add, Delta, Patch, Retire, merge
from context_agent.playbook.retrieval import Index, Weights

TOPICS = ["cat kitten", "dog puppy", "car truck", "error fault"]


class Toy:
    """Knows a few synonyms, and is blind to every other word."""

    def __init__(self, name="toy", width=5):
        self.name, self.width, self.seen, self.failing = name, width, [], None

    async def embed(self, texts):
        await asyncio.sleep(0)
        if self.failing in texts:
            raise ModelFault("down")
        self.seen += texts
        matrix = np.full((len(texts), self.width), 0.01, dtype=np.float32)
        for row, text in zip(matrix, texts, strict=True):
            words = re.findall(r"\w+", text.lower())
            row[:4] += [sum(word in topic.split() for word in words) for topic in TOPICS]
            row[4] += 0.1
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


class Shelf:
    def __init__(self):
        self.kept = {}

    def load(self, embedder, digests):
        return {d: self.kept[embedder, d] for d in digests if (embedder, d) in self.kept}

    def save(self, embedder, vectors):
        self.kept |= {(embedder, digest): blob for digest, blob in vectors.items()}


def book(*entries, revision=0):
    fields = [{"text": entry} if isinstance(entry, str) else entry for entry in entries]
    bullets = [Bullet(id=f"misc-{n:05}", section="OTHERS", **f) for n, f in enumerate(fields)]
    return Playbook(bullets=bullets, revision=revision, issued=len(bullets))


async def hits(index, playbook, question, top_k=10, max_characters=10_000):
    [found] = await index.search(playbook, [question], top_k=top_k, max_characters=max_characters)
    return found


async def texts(*arguments, **limits):
    return [hit.bullet.text for hit in await hits(*arguments, **limits)]


@pytest.fixture(params=["embedder", "words alone"])
def index(request):
    return Index(Toy() if request.param == "embedder" else None, None)


async def test_a_bullet_is_found_by_its_meaning():
    [hit] = await hits(Index(Toy(), None), book("Walk the dog", "Feed the cat"), "kitten", 1)
    assert (hit.bullet.text, hit.meaning, hit.words) == ("Feed the cat", 1, 0)


async def test_a_bullet_is_found_by_a_question_that_taught_it(index):
    playbook = book("Feed the cat", {"text": "Check the oil", "questions": ["why", "truck stalls"]})
    [hit] = await hits(index, playbook, "my truck stalls", 1)
    assert (hit.bullet.text, hit.matched) == ("Check the oil", "truck stalls")


@pytest.mark.parametrize(
    ("question", "wanted"), [("error e4012?", 1), ("error of $1,200.50", 2), ("怎么冻结 error", 3)]
)
async def test_codes_numbers_and_chinese_are_found(index, question, wanted):
    popular = {"text": "Error E-4011", "helpful": 99}
    playbook = book(popular, "Error E-4012", "Error 1200.5", "Error 冻结账户")
    assert await texts(index, playbook, question, 1) == [playbook.bullets[wanted].text]


async def test_counts_and_freshness_break_ties(index):
    playbook = book(
        {"text": "cat harmful", "harmful": 3, "revision": 90},
        {"text": "cat stale"},
        {"text": "cat fresh", "revision": 90},
        {"text": "cat helpful", "helpful": 3, "revision": 90},
        revision=90,
    )
    wanted = ["cat helpful", "cat fresh", "cat stale", "cat harmful"]
    assert await texts(index, playbook, "cat") == wanted


async def test_no_count_outweighs_a_clearly_better_match(index):
    loved = {"text": "the dog", "helpful": 10**400, "revision": 999}
    playbook = book(loved, {"text": "the cat", "harmful": 10**9}, revision=999)
    assert await texts(index, playbook, "the cat") == ["the cat", "the dog"]


async def test_a_score_is_the_weighted_sum_of_its_parts():
    weights = Weights(similarity=2, helpful=0.3, harmful=0.2, freshness=0.1, words=0.4)
    playbook = book({"text": "cat dog", "helpful": 3, "harmful": 1}, "car", revision=50)
    [hit] = await hits(Index(Toy(), None, weights), playbook, "cat", 1)
    assert (hit.helpful, hit.harmful, hit.freshness) == (0.5, 0.25, 0.5)
    similarity = 0.6 * hit.meaning + 0.4 * hit.words
    assert hit.score == pytest.approx(2 * similarity + 0.15 - 0.05 + 0.05, abs=1e-3)


async def test_with_no_embedder_a_bullet_that_shares_no_word_comes_last():
    common = [{"text": f"the {n}", "harmful": 50} for n in range(30)]
    found = await texts(Index(None, None), book({"text": "x", "helpful": 50}, *common), "the", 99)
    assert found.index("x") == 30


async def test_equal_bullets_keep_the_order_of_the_playbook(index):
    assert await texts(index, book("b", "c", "a"), "?", 2) == ["b", "c"]


async def test_a_bullet_that_does_not_fit_is_passed_over(index):
    playbook = book("cat " * 50, "cat dog", "car")
    room = sum(len(str(bullet)) for bullet in playbook.bullets[1:])
    assert await texts(index, playbook, "cat", max_characters=room) == ["cat dog", "car"]
    assert await texts(index, playbook, "cat", max_characters=room - 1) == ["cat dog"]


async def test_an_empty_playbook_or_no_question_embeds_nothing():
    index = Index(toy := Toy(), None)
    assert await hits(index, book(), "cat") == []
    assert await index.similar(book(), ["cat"], threshold=0, most=1) == [[]]
    assert await index.search(book("cat"), [], top_k=1, max_characters=99) == []
    assert toy.seen == []


async def test_each_text_is_embedded_once_across_revisions_and_concurrent_searches():
    index, first = Index(toy := Toy(), None), book("cat", "dog")
    second = merge(first, Delta(changes=[Add(text="car", questions=["puppy"])]))
    found = await asyncio.gather(hits(index, first, "kitten"), hits(index, first, "puppy"))
    assert [each[0].bullet.text for each in found] == ["cat", "dog"]
    assert await texts(index, second, "truck", 1) == ["car"]
    assert "car" not in await texts(index, first, "truck")
    assert sorted(toy.seen) == ["car", "cat", "dog", "kitten", "puppy", "truck"]


async def test_vectors_of_bullets_are_stored_and_those_of_queries_are_not():
    shelf, playbook = Shelf(), book({"text": "cat", "questions": ["dog"]})
    before = await hits(Index(Toy(), shelf), playbook, "kitten")
    assert await hits(Index(toy := Toy(), shelf), playbook, "kitten") == before
    assert (toy.seen, len(shelf.kept)) == (["kitten"], 2)


@pytest.mark.parametrize("changed", [{"name": "other"}, {"width": 7}])
async def test_another_embedder_or_length_embeds_anew_and_once(changed):
    shelf, playbook = Shelf(), book("dog", "cat")
    await hits(Index(Toy(), shelf), playbook, "kitten")
    for embedded in (["kitten", "dog", "cat"], ["kitten"]):
        assert await texts(Index(toy := Toy(**changed), shelf), playbook, "kitten", 1) == ["cat"]
        assert toy.seen == embedded


async def test_a_length_that_changes_under_a_live_index_is_a_fault():
    index, playbook = Index(toy := Toy(), None), book("cat")
    await hits(index, playbook, "cat")
    toy.width = 7
    with pytest.raises(ModelFault, match="length 5, and now 7"):
        await hits(index, playbook, "dog")


async def test_a_search_that_failed_half_way_goes_on_from_there():
    index, playbook = Index(toy := Toy(), None), book("dog", *map(str, range(700)), "cat")
    toy.failing = "cat"
    with pytest.raises(ModelFault):
        await hits(index, playbook, "kitten")
    toy.failing = None
    found = await index.search(playbook, ["kitten", "puppy"] * 70, top_k=1, max_characters=99)
    assert [hit.bullet.text for [hit] in found] == ["cat", "dog"] * 70
    assert len(toy.seen) == len(set(toy.seen))


async def test_similar_compares_texts_and_not_questions(index):
    playbook = book("cat dog", {"text": "car", "questions": ["cat"]}, "cat")
    [both, nothing] = await index.similar(playbook, ["cat", "error"], threshold=0.6, most=5)
    assert ([bullet.text for bullet in both], nothing) == (["cat", "cat dog"], [])
    assert await index.similar(playbook, ["cat"], threshold=0.6, most=1) == [both[:1]]
    assert await index.similar(playbook, ["cat"], threshold=1, most=5) == [both[:1]]


@pytest.mark.parametrize("bad", [{"words": 1.1}, {"harmful": -1}, {"helpful": float("nan")}])
def test_weights_out_of_range_are_refused(bad):
    with pytest.raises(ValidationError):
        Weights(**bad)


phrases = st.lists(st.sampled_from(["cat", "puppy", "car", "the", "7", "?"]), min_size=1).map(
    " ".join
)
ids = st.sampled_from([f"misc-{n:05}" for n in range(1, 4)])
changes = st.one_of(
    st.builds(Add, text=phrases, questions=st.lists(phrases, max_size=2)),
    st.builds(Patch, id=ids, text=phrases),
    st.builds(Retire, id=ids),
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(changes, min_size=3, max_size=8), phrases, st.booleans())
def test_what_an_index_saw_before_does_not_change_a_score(history, question, embeds):
    async def scores(index, playbook):
        return {hit.bullet.id: hit.score for hit in await hits(index, playbook, question)}

    async def compare():
        used, revisions = Index(Toy() if embeds else None, None), [Playbook()]
        for change in history:
            revisions.append(merge(revisions[-1], Delta(changes=[change])))
        for playbook in [*revisions, *reversed(revisions)]:
            fresh = await scores(Index(Toy() if embeds else None, None), playbook)
            assert await scores(used, playbook) == pytest.approx(fresh, abs=2e-4)

    asyncio.run(compare())
