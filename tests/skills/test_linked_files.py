import os

import pytest

from context_agent.skills.linked_files import LARGEST_FILE, MOST_FILES, read_linked_files


@pytest.fixture
def read(tmp_path):
    def read(body, files):
        for name, content in {"SKILL.md": body, **files}.items():
            (path := tmp_path / "skill" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_linked_files(tmp_path / "skill" / "SKILL.md", body)

    return read


def test_links_inline_code_and_plain_names_are_followed_through_markdown_files(read):
    linked = read(
        "See [a](./docs/a%20b.md#top), run `python scripts/x.py`, and read FORMS.md. Use node.js.",
        {
            "docs/a b.md": "[c](c.md), [back](../SKILL.md), `scripts/y.py`",
            "docs/c.md": "[round](a%20b.md)",
            "scripts/x.py": "open('unnamed.md')",
            "scripts/y.py": "y",
            "FORMS.md": "forms",
            "unnamed.md": "unnamed",
        },
    )
    assert linked.names == ["docs/a b.md", "scripts/x.py", "FORMS.md", "docs/c.md", "scripts/y.py"]
    assert linked.unread == {}


def test_each_file_that_is_not_read_is_named_with_the_reason(read, tmp_path):
    (tmp_path / "skill").mkdir()
    (tmp_path / "private.md").write_text("private")
    (tmp_path / "skill" / "link.md").symlink_to(tmp_path / "private.md")
    os.mkfifo(tmp_path / "skill" / "pipe")
    expected = {
        "gone.md": "it is missing",
        "logo.png": "it is not text",
        "form.pdf": "it is not text",
        "big.txt": "it is larger than 200 kB",
        "blank.md": "it is empty",
        "../private.md": "it is outside the skill's folder",
        "link.md": "it is outside the skill's folder",
        ".env": "it is hidden, and may hold secrets",
        "pipe": "it is not a plain file",
    }
    files = {
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
        "form.pdf": "%PDF-1.4",
        "big.txt": "x" * (LARGEST_FILE + 1),
        "blank.md": "\n",
        ".env": "A=b",
    }
    linked = read(" ".join(f"[x]({name})" for name in expected), files)
    assert (linked.files, linked.unread) == ((), expected)


def test_a_linked_folder_gives_its_files_up_to_the_limit(read):
    linked = read("[all](notes/)", {f"notes/{n:02}.txt": "x" for n in range(MOST_FILES + 1)})
    assert len(linked.files) == MOST_FILES
    assert linked.unread == {"notes/50.txt": "only 50 files are read"}


@pytest.mark.parametrize("path", ["other.md", "../skill/other.md", "{folder}/other.md", ""])
def test_a_model_gets_only_the_linked_files(read, tmp_path, path):
    linked = read("[a](a.md)", {"a.md": "linked", "other.md": "private"})
    assert linked.text_at("./a.md#top") == "linked"
    said = linked.text_at(path.format(folder=tmp_path / "skill"))
    assert said.endswith("it is not one of the skill's files. The files are: a.md.")
