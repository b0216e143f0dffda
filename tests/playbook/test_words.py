import math

import numpy as np
import pytest

from context_agent.playbook.words import Corpus, InvertedIndex, words_of


def corpus(*texts, rows=None):
    concordance = InvertedIndex()
    for text in texts:
        concordance.add(text)
    return Corpus(concordance, np.array(rows or range(len(texts))))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Pay the BILL.", ["pay", "the", "bill"]),
        ("E-4012", ["e", "4012", "e4012"]),
        ("ｅ４０１２", ["e", "4012", "e4012"]),
        ("$1,200.50 or 100.0", ["1200.5", "or", "100"]),
        ("1,2 and 1.2.10", ["1", "2", "and", "1.2.10"]),
        ("pay_bill", ["pay", "bill", "paybill"]),
        ("PIN冻结卡", ["pin", "冻", "结", "卡", "冻结", "结卡"]),
        ("खाता बंद", ["खाता", "बंद"]),
        ("?! \ud800", []),
    ],
)
def test_a_text_is_split_as_people_would_search_it(text, words):
    assert list(words_of(text)) == words


def test_a_rare_word_counts_for_more_than_a_common_one():
    scores = corpus("the card", "the loan", "the fee", "a refund").relevance("the refund")
    assert scores.argmax() == 3


def test_scores_follow_bm25():
    scores = corpus("fee fee", "fee card loan rate", "other words here").relevance("fee")
    rarity, rarest = math.log(1 + 1.5 / 2.5), math.log(1 + 2.5 / 1.5)
    twice, once = 2 * 2.2 / (2 + 1.2 * 0.75), 2.2 / (1 + 1.2 * 1.25)
    assert scores == pytest.approx([rarity * twice / rarest, rarity * once / rarest, 0])


def test_a_word_that_every_text_has_is_a_poor_match():
    assert corpus(*(f"the {n}" for n in range(20))).relevance("the zebra").max() < 0.05


def test_rows_outside_the_corpus_change_nothing():
    alone = corpus("card fee", "loan rate").relevance("card rate fee")
    among = corpus("card", "card fee", "loan rate", "fee", rows=[1, 2]).relevance("card rate fee")
    assert among.tolist() == [0, *alone]


def test_overlap_runs_from_nothing_shared_to_the_same_words():
    scores = corpus("Round up.", "round down", "other", "?").overlap("up round")
    assert scores == pytest.approx([1, 0.5, 0, 0])
