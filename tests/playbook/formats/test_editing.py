import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_agent._support.errors import InputError
from context_agent.playbook.bullets import Bullet, Playbook
from context_agent.playbook.formats import as_text, edited
from context_agent.playbook.merge import Add, Delta, Patch, Retire, merge

PLAYBOOK = merge(Playbook(), Delta(changes=(Add(text="One", helpful=2), Add(text="Two \nlines"))))
TEXT = as_text(PLAYBOOK)
PIECES = ["\n", "\r", " ", "\t", "## ", "- ", "a", "\x85", "[misc-00001] helpful=1 harmful=0 :: "]
AWKWARD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(AWKWARD, AWKWARD), max_size=4))
def test_unchanged_text_means_no_change(drawn):
    bullets = [Bullet(id=f"misc-{n:05}", section=s, text=t) for n, (s, t) in enumerate(drawn)]
    playbook = Playbook(bullets=bullets)
    assert edited(playbook, as_text(playbook)) == Delta()


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        (" \n", "\r\n", []),
        ("[misc-00001] helpful=2 harmful=0 :: ", "- ", []),
        ("One", "Uno\n  más", [Patch(id="misc-00001", text="Uno\nmás")]),
        ("helpful=2 harmful=0 :: One", "Uno", [Patch(id="misc-00001", text="Uno")]),
        ("One\n", "One\n## Mine\n", [Patch(id="misc-00002", section="Mine")]),
        ("[misc-00001] helpful=2 harmful=0 :: One", "", [Retire(id="misc-00001")]),
        ("One", "Copy\n[misc-00001] helpful=2 harmful=0 :: One", [Add(text="Copy")]),
        (
            "One",
            "One\na\n- b\n[misc-00009] c\n[new] helpful=0 harmful=0 :: d",
            [Add(text=text) for text in "abcd"],
        ),
    ],
)
def test_an_edit_becomes_the_changes_that_it_means(old, new, changes):
    assert list(edited(PLAYBOOK, TEXT.replace(old, new)).changes) == changes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("helpful=2", "helpful=9", "line 2: counters are kept by training"),
        ("misc-00001", "misc-00007", "line 2: .*misc-00007 is a new id"),
        ("helpful=2", "helpful=lots", "line 2: cannot read"),
        ("[misc-00001]", "misc-00001]", "line 2: cannot read"),
        ("## OTHERS", "# OTHERS", "line 1: cannot read"),
        ("OTHERS", "OTHERS\n  adrift", "line 2: .* not part of a bullet"),
        ("One", "", "line 2: the bullet has no text"),
    ],
)
def test_a_line_that_cannot_be_used_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        edited(PLAYBOOK, TEXT.replace(old, new))
