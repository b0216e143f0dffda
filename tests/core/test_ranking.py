from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from context_agent.core.criteria import Candidate, Verdict
from context_agent.core.ranking import nearest_miss, winner

NAMES = "abcd"
STATUSES = {"P": "PASS", "F": "FAIL", "E": "ERROR"}


def scored(letters, text="text", distances=(0, 0, 0, 0), **more):
    verdicts = [
        Verdict(criterion=n, status=STATUSES[s], basis="checked", reason="", distance=d)
        for n, s, d in zip(NAMES, letters, distances, strict=False)
    ]
    return Candidate(text=text, verdicts=verdicts, **more)


candidates = st.builds(
    scored,
    st.text("PPFE", min_size=4, max_size=4),
    text=st.sampled_from(["text", "text", "text", " "]),
    defect=st.sampled_from([None, None, None, "cut off"]),
    unfinished=st.sampled_from([False, False, False, True]),
)
drafts = st.builds(scored, st.text("PFFE", min_size=4, max_size=4))
cycles = st.lists(st.lists(candidates, max_size=3), max_size=6)
required_names = st.sets(st.sampled_from(NAMES))


def bests(draft, cycles, required):
    kept = [draft]
    for cycle in cycles:
        kept.append(winner(kept[-1], cycle, required, has_draft=True))
    return kept


@settings(max_examples=400)
@given(drafts, cycles, required_names)
def test_no_sequence_of_candidates_and_errors_loses_a_required_pass(draft, cycles, required):
    kept = bests(draft, cycles, required)
    for before, after in pairwise(kept):
        assert before.names("PASS") & required <= after.names("PASS")


@settings(max_examples=400)
@given(drafts, cycles, required_names)
def test_what_replaces_a_draft_is_better_however_the_errors_would_have_fallen(
    draft, cycles, required
):
    best = bests(draft, cycles, required)[-1]
    if best is not draft:
        at_worst, at_best = best.names("PASS"), draft.names("PASS", "ERROR")
        assert (len(at_worst & required), len(at_worst)) > (len(at_best & required), len(at_best))
        assert not best.names("ERROR") & required
        assert best.text.strip()
        assert not best.defect
        assert not best.unfinished


@given(drafts, st.lists(candidates, max_size=4), required_names)
def test_the_order_within_a_cycle_does_not_change_the_score(draft, cycle, required):
    forwards = winner(draft, cycle, required, has_draft=True)
    assert forwards.score == winner(draft, cycle[::-1], required, has_draft=True).score


def test_a_tie_keeps_the_incumbent():
    draft = scored("PF")
    assert winner(draft, [scored("FP")], set(), has_draft=True) is draft


def test_one_required_pass_outweighs_any_number_of_others():
    challenger = scored("PFFF")
    assert winner(scored("FPPP"), [challenger], {"a"}, has_draft=True) is challenger


def test_a_fully_judged_candidate_is_preferred_to_its_twin_with_an_error():
    whole = scored("PF")
    assert winner(None, [scored("PE"), whole], set(), has_draft=False) is whole


def test_a_tie_that_misses_by_less_is_built_on():
    far, near = scored("PF", distances=(0, 23)), scored("PF", distances=(0, 4))
    assert nearest_miss(far, [near], set()) is near
    assert nearest_miss(near, [far], set()) is near


def test_nearer_on_one_check_and_further_on_another_is_not_nearer():
    start = scored("FF", distances=(500, 1))
    assert nearest_miss(start, [scored("FF", distances=(100, 2))], set()) is start


def test_with_the_same_passes_the_nearest_text_is_the_result():
    draft, near, nearer = (scored("PF", distances=(0, d)) for d in (6, 4, 3))
    assert winner(draft, [near, nearer, near], set(), has_draft=True) is nearer
    assert winner(scored("FF"), [near, nearer], set(), has_draft=True) is nearer
    assert winner(nearer, [near, draft], set(), has_draft=True) is nearer


def test_no_pass_is_given_up_or_put_in_doubt_to_come_nearer():
    for held, offered in [("PFF", "FPF"), ("PEF", "PFF"), ("PFF", "PEF")]:
        draft, near = scored(held, distances=(0, 0, 6)), scored(offered, distances=(0, 0, 3))
        assert winner(draft, [near], set(), has_draft=True) is draft
