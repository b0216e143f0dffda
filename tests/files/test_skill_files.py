import pytest
import skills_ref

from context_agent._support.errors import InputError
from context_agent.files.skill import read_skill, repaired
from context_agent.files.skill_folders import find_skills

BODY = "\n# Title\n\nShips it: fast.\n\n---\n\nMore.\n"


def test_skills_are_found_by_file_by_folder_and_below_a_folder(tmp_path):
    paths = [tmp_path / p for p in ("a/SKILL.md", "a/assets/SKILL.md", "team/b/skill.md")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.touch()
    assert find_skills(paths[0]) == find_skills(tmp_path / "a") == paths[:1]
    assert find_skills(tmp_path) == [paths[0], paths[2]]


@pytest.mark.parametrize("name", ["", "absent"])
def test_no_skill_is_bad_input(tmp_path, name):
    with pytest.raises(InputError, match=tmp_path.name):
        find_skills(tmp_path / name)


@pytest.mark.parametrize(
    ("head", "description"),
    [
        ("", "Ships it: fast."),
        ("---\n---\n", "Ships it: fast."),
        ("---\nname: ship\ndescription:\n---\n", "Ships it: fast."),
        (
            "---\ndescription: Use when: it's late\n  or early\n---\n",
            "Use when: it's late or early",
        ),
        ("\n---\nname: ship\ndescription: >-\n  a\n  b\n---\n", "a b"),
        ("---\nname: ship\ndescription: a\n", "a"),
        ("---\nname: ship\ndescription: a --- b\n---\n", "a --- b"),
        ("---\nname: ship\ndescription: a\nallowed-tools: [Read, Bash]\n---\n", "a"),
        ("---\nname: ship\ndescription: a\nmetadata:\n  note: b: c\n  v: 1.10\n---\n", "a"),
        ("---\nname: &n ship\ndescription: *n\n---\n", "ship"),
    ],
)
def test_a_repair_is_valid_and_keeps_the_body_and_every_value(tmp_path, head, description):
    text = repaired(head + BODY, "ship")
    (tmp_path / "ship").mkdir()
    (tmp_path / "ship/SKILL.md").write_text(text)
    assert skills_ref.validate(tmp_path / "ship") == []
    assert skills_ref.read_properties(tmp_path / "ship").description == description
    assert read_skill(text).body == BODY
    before, after = read_skill(head + BODY).fields, read_skill(text).fields
    assert all(after[key] == value for key, value in before.items() if value)
    assert repaired(text, "ship") == text


def test_a_repair_touches_only_the_line_at_fault():
    text = "---\n# mine\nname:   'x'\ndescription: a: b\nmodel: big\n---\nBody"
    assert repaired(text, "ship") == text.replace("a: b", "'a: b'")
