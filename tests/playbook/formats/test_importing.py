import json

import pytest

from context_agent._support.errors import InputError
from context_agent.playbook.bullets import Playbook
from context_agent.playbook.formats import absorb, export, read_playbook
from context_agent.playbook.merge import Add, Delta, Describe, merge

AWKWARD = "Steps:\n## Not a heading\n\n- not a bullet\n[x] helpful = 1 harmful = 0 :: no\n    code"
CHANGES = (
    Describe(instructions="Convert units.", choices=("m", "km"), reasoning=False),
    Add(section="STRATEGIES & INSIGHTS", text=AWKWARD, helpful=3, questions=("How far?",)),
    Add(section="Métier", text="## Round last", harmful=1),
)
PLAYBOOK = merge(Playbook(name="units"), Delta(changes=CHANGES, run_id="r1"))


def lessons(playbook):
    return [(b.section, b.text, b.helpful, b.harmful) for b in playbook.bullets]


@pytest.fixture
def read(tmp_path):
    def read(content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "book").write_text(text, encoding="utf-8")
        return read_playbook(tmp_path / "book")

    return read


def test_json_round_trips_without_loss(tmp_path):
    [path] = export(PLAYBOOK, "json", tmp_path / "new" / "book.json")
    assert read_playbook(path) == PLAYBOOK


def test_text_round_trips_bullets_that_look_like_its_own_marks(tmp_path):
    [path] = export(PLAYBOOK, "text", tmp_path / "book.txt")
    assert lessons(read_playbook(path)) == lessons(PLAYBOOK)


def test_reference_text_may_repeat_ids_labels_and_bullets(read):
    playbook = read(
        "# Title\n## formulas_and_calculations\n"
        "[calc-00001] helpful=1 harmful=0 :: [calc-00001] helpful=0 harmful=0 :: Round last.\n"
        "[calc-00001] helpful=0 harmful=0 :: def f():\n    pass\nf()\n\n"
        "## OTHERS\n[misc-00002] helpful=2 harmful=1 :: round  last\n"
    )
    assert lessons(playbook) == [
        ("FORMULAS & CALCULATIONS", "Round last.", 3, 1),
        ("FORMULAS & CALCULATIONS", "def f():\n    pass\nf()", 0, 0),
    ]


def test_repeats_in_our_json_are_merged(read):
    bullets = [{"id": id, "section": "S", "text": "Same", "helpful": 2} for id in "ab"]
    assert lessons(read({"bullets": bullets})) == [("S", "Same", 4, 0)]


def test_both_shapes_of_ace_framework_are_read_without_inactive_skills(read):
    old = {"a": {"content": "Tip", "helpful": 2}, "b": {"content": "No", "status": "invalid"}}
    new = {
        "a": {"section": "context", "issue": "When", "insight": "Then", "harmful_count": 1},
        "b": {"issue": "No", "insight": None, "active": False},
    }
    assert lessons(read({"skills": old})) == [("OTHERS", "Tip", 2, 0)]
    assert lessons(read({"schema_version": "2", "skills": new})) == [
        ("context", "When\nThen", 0, 1)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"version": 2, "bullets": []}, "newer"),
        ({"schema_version": "3", "skills": {}}, "schema_version"),
        ({"skills": {"a": {"title": "x"}}}, "skills.a: it has no text"),
        ({"bullets": [{"id": "a"}]}, r"bullets\[0\].section"),
        ([{"question": "a"}], "not a playbook"),
        ('{"bullets": [', "not valid JSON"),
        ("## Notes\nSome prose.", "line 2: .* not part of a bullet"),
        ("[a] helpful=1 harmful=0 :: x\n[b] helpful=many :: y", "line 2: cannot read"),
        ("## OTHERS\n", "no active bullets"),
    ],
)
def test_anything_else_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_importing_twice_changes_nothing_more():
    own = (Add(text="## round last.", helpful=2), Add(text="Mine"))
    playbook = merge(Playbook(), Delta(changes=own))
    once = merge(playbook, absorb(playbook, PLAYBOOK))
    assert [(b.helpful, b.harmful) for b in once.bullets] == [(2, 1), (0, 0), (3, 0)]
    assert (once.choices, once.bullets[2].questions) == (("m", "km"), ("How far?",))
    assert absorb(once, PLAYBOOK) == Delta()


def test_an_import_leaves_the_task_that_a_playbook_has():
    playbook = Playbook(instructions="Mine")
    after = merge(playbook, absorb(playbook, PLAYBOOK))
    assert (after.instructions, after.choices) == ("Mine", ())
