import re

import pytest
import skills_ref
from hypothesis import example, given, settings
from hypothesis import strategies as st

from context_agent._support.errors import InputError
from context_agent.playbook.bullets import Playbook
from context_agent.playbook.formats import as_skill, export, skill_text
from context_agent.playbook.merge import Add, Delta, merge


def playbook_of(*changes, **task):
    return merge(Playbook(**task), Delta(changes=changes))


def test_a_skill_has_the_task_and_every_lesson_that_was_scored_best_first():
    playbook = playbook_of(
        Add(text="Fair", helpful=1),
        Add(text="Misleading", harmful=1),
        Add(text="Best", helpful=5),
        instructions="Name the intent.",
        choices=("refund", "balance"),
    )
    [(path, text)] = as_skill(playbook, "default").items()
    assert (path, text) == ("SKILL.md", skill_text(playbook))
    assert "Use when the task is: Name the intent." in text
    assert re.findall("^- (.*)", text, re.MULTILINE)[:-1] == ["refund", "balance", "Best", "Fair"]
    assert text.endswith("misled more often than they helped\n\n- Misleading\n")
    assert not re.search("misc-|helpful=", text)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(text=st.text(), name=st.sampled_from(["finance", "2024", "null"]))
@example(text='---\nname: "x" # \\ 😀\n-----\x00\u2028', name="finance")
@example(text="long " * 5000, name="a" * 64)
def test_a_skill_is_valid_whatever_its_text(tmp_path_factory, text, name):
    folder = tmp_path_factory.mktemp("skills") / name
    for playbook in (
        playbook_of(Add(text="a"), instructions=text),
        playbook_of(Add(text=f"a{text}")),
    ):
        assert export(playbook, "skill", folder / "SKILL.md")[0] == folder / "SKILL.md"
        assert skills_ref.validate(folder) == []


@pytest.mark.parametrize("padding", ["", " word" * 40])
def test_a_long_playbook_goes_on_in_linked_files(tmp_path, padding):
    adds = [Add(section=f"S{n % 40}", text=f"Lesson {n}:{padding}", helpful=n) for n in range(600)]
    playbook = playbook_of(*adds, choices=tuple(map(str, range(600))))
    first, *others = export(playbook, "skill", tmp_path / "long")
    main, *rest = (path.read_text(encoding="utf-8") for path in (first, *others))
    assert main.count("\n") < 500
    assert len(main) < 20_000
    assert "- Lesson 599:" in main
    assert [first.parent / link for link in re.findall(r"\]\((.*?)\)", main)] == others
    assert sorted(map(int, re.findall(r"- Lesson (\d+)", main + "".join(rest)))) == [*range(600)]


@pytest.mark.parametrize(
    ("output", "message"),
    [("My Café_2/SKILL.md", "'my-cafe-2'"), ("a--b", "'a-b'"), ("finance.md", "finance.SKILL.md")],
)
def test_a_path_that_cannot_be_a_skill_is_refused_with_one_that_can(tmp_path, output, message):
    with pytest.raises(InputError, match=message):
        export(playbook_of(Add(text="a")), "skill", tmp_path / output)
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("playbook", [Playbook(), playbook_of(Add(text="a", harmful=1))])
def test_a_playbook_with_nothing_to_teach_is_refused(playbook):
    with pytest.raises(InputError, match="Train it"):
        skill_text(playbook)


def test_the_description_holds_nothing_from_the_training_rows():
    question = "Why is account 4471-2290 locked?"
    lesson = Add(text=f'When it is like "{question}", say so.', questions=(question,))
    front_matter = skill_text(playbook_of(lesson)).split("---")[1]
    assert "4471" not in front_matter
    assert "Use when" in front_matter


def test_a_shorter_export_removes_the_old_references_and_leaves_the_users_own(tmp_path):
    adds = [Add(text=f"Lesson {n}") for n in range(1000)]
    long, folder = playbook_of(*adds, choices=tuple(map(str, range(600)))), tmp_path / "shop"
    assert len(export(long, "skill", folder)) == 4
    for name in ("notes.md", "lessons-9.md"):
        (folder / "references" / name).write_text("My own.")
    export(playbook_of(*adds[:3]), "skill", folder)
    assert {path.name for path in folder.glob("references/*")} == {"notes.md", "lessons-9.md"}
