"""The decisions of the search, with no model."""

import random

import pytest

from context_agent.core.optimization import RowAnswer
from context_agent.optimize.cases import read_cases
from context_agent.optimize.copying import Copying
from context_agent.optimize.paired import compare
from context_agent.optimize.race import Tally, standing
from context_agent.optimize.search import Entrant, Search
from context_agent.optimize.split import split

ANSWERS = {
    mark: RowAnswer(text="", status=status, reason="")
    for mark, status in {"+": "PASS", "-": "FAIL", "?": "ERROR"}.items()
}


def answers(marks):
    return {str(row): ANSWERS[mark] for row, mark in enumerate(marks) if mark != " "}


def searched(rows, budget, is_right):
    cases = read_cases([(f"q{n}", "abc"[n % 3]) for n in range(rows)])
    search = Search("seed", split(cases, (), (), budget), budget)
    while step := search.next_step():
        if isinstance(step, Entrant):
            step.rounds_as_parent += 1
            first = len(search.entrants)
            search.entrants += [Entrant(n, f"p{n}", step) for n in range(first, first + 4)]
        else:
            for entrant, id in step:
                assert id not in entrant.answers
                entrant.answers[id] = ANSWERS["+" if is_right(entrant.number) else "-"]
        search.settle()
    return search


@pytest.mark.parametrize("rows", [2, 5, 20, 200])
@pytest.mark.parametrize("budget", [12, 60, 300])
def test_a_search_ends_within_its_budget_and_is_never_worse(rows, budget):
    for seed in range(10):
        chance = random.Random(seed).random
        search = searched(rows, budget, lambda number, chance=chance: chance() < 0.5 + number / 50)
        assert search.spent <= budget
        assert search.rounds < 8
        assert search.validation_score(search.best) >= search.validation_score(search.seed)
        assert all(entrant.fate != "undecided" for entrant in search.entrants)


def test_the_good_one_of_four_is_accepted_within_half_the_budget():
    search = searched(200, 300, lambda number: number == 3)
    assert search.best.number == 3
    assert search.best.accepted_at <= 150
    assert [len(search.entrants[n].answers) for n in (1, 2, 4)] == [8, 8, 8]


def test_a_race_begins_with_the_rivals_failures():
    rival = answers("++++---")
    assert standing({}, rival, list(rival)).to_run[:3] == ["4", "5", "6"]
    assert not standing(answers("-   +--"), rival, list(rival)).can_win
    assert standing(answers("?   +--"), rival, list(rival)).chance == 0
    assert standing(answers("+++ ++ "), rival, list(rival)).chance == pytest.approx(1)


def test_the_chances_of_a_tally_are_a_distribution_with_its_mean():
    tally = Tally(happened=3, tried=8, left=2000, doubt=4.5)
    assert sum(tally.chances()) == pytest.approx(1)
    assert 3 + sum(k * p for k, p in enumerate(tally.chances())) == pytest.approx(tally.expected)


@pytest.mark.parametrize(
    ("won", "lost", "among", "is_shown"),
    [(5, 0, 1, False), (6, 0, 1, True), (6, 0, 4, False), (15, 5, 1, True), (15, 5, 8, False)],
)
def test_a_gain_must_stand_the_choice_among_candidates(won, lost, among, is_shown):
    before, after = answers("-" * won + "+" * lost + "+-"), answers("+" * won + "-" * lost + "+-")
    compared = compare(before, after, before, "validation", among)
    assert compared.gain_is_shown == (compared.interval[0] > 0) == is_shown
    assert compared.interval[0] < (won - lost) / compared.rows < compared.interval[1]


def test_a_row_with_no_verdict_is_neither_won_nor_lost():
    compared = compare(answers("?+-"), answers("+?+"), "012", "test")
    assert (compared.rows, compared.won, compared.lost) == (1, ("2",), ())


def test_a_split_is_fixed_and_gives_each_label_its_share():
    cases = read_cases([(f"q{n}", "abc"[n // 10]) for n in range(30)])
    parts = split(cases, (), (), 300)
    assert parts == split(cases, (), (), 300)
    assert sorted(case.answer for case in parts.validation.values()) == sorted("abc" * 5)
    assert not parts.training.keys() & parts.validation.keys()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("For: Please move the money to my savings, say transfer.", True),
        ("Anything about Okafor is a transfer.", True),
        ("If you see 4,250 say balance.", True),
        ("The answer may be 1234.", True),
        ("hello: greeting. thanks: greeting. bye now: greeting.", True),
        ("A hello is a greeting.", False),
        ("Say transfer when money moves between accounts. Use 2 words at most.", False),
        ("Rows begin: which of these is the right one", False),
        ("You work for Acme.", False),
    ],
)
def test_questions_names_and_numbers_are_found_but_not_the_tasks_own_words(text, found):
    rows = [
        ("please move the money to my savings", "transfer"),
        ("send it to Okafor at Acme", "transfer"),
        ("is it still 4,250 or less", "1234"),
        *((short, "greeting") for short in ("hello", "thanks", "bye now")),
        *((f"which of these is the right one: {n}", "choice") for n in "abc"),
    ]
    assert bool(Copying(rows, "You work for Acme.").found_in(text)) == found
