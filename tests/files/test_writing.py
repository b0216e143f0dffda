import os
from pathlib import Path

import pytest

from context_agent._support.errors import InputError
from context_agent.files.text import read_text
from context_agent.files.writing import check_writable, replace_in_place, write_atomically


@pytest.fixture
def note(tmp_path):
    path = tmp_path / "note.txt"
    path.write_bytes("Un café “noir”\r\n".encode("cp1252"))
    path.chmod(0o640)
    return path


def test_missing_folders_are_made_on_writing_and_not_on_checking(tmp_path):
    path = tmp_path / "a" / "b.txt"
    check_writable(path)
    assert not path.parent.exists()
    write_atomically(path, "é")
    assert path.read_bytes() == "é".encode()


def test_a_link_is_followed_and_permissions_are_kept(note):
    link = note.with_name("link")
    link.symlink_to(note)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (note.read_bytes(), note.stat().st_mode & 0o777) == (b"new", 0o640)


def test_a_pipe_is_written_to_and_not_replaced():
    reading, writing = os.pipe()
    write_atomically(Path(f"/dev/fd/{writing}"), "hello")
    os.close(writing)
    with os.fdopen(reading) as pipe:
        assert pipe.read() == "hello"


def test_a_full_disk_leaves_the_file_as_it_was(note, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    before = note.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space"):
        write_atomically(note, "new")
    with pytest.raises(InputError, match="No space"):
        replace_in_place(read_text(note), "new")
    assert (note.read_bytes(), list(note.parent.iterdir())) == (before, [note])


def test_a_path_that_cannot_be_a_file_is_refused(note):
    for path in (note.parent, note / "below"):
        with pytest.raises(InputError, match="folder"):
            check_writable(path)


def test_each_replacement_keeps_a_backup_of_its_own(note):
    before = note.read_bytes()
    first = replace_in_place(read_text(note), "Un thé “vert”\n")
    second = replace_in_place(read_text(note), "Water\n")
    assert first.read_bytes() == before
    assert second.read_bytes() == "Un thé “vert”\r\n".encode("cp1252")
    assert note.read_bytes() == b"Water\r\n"
    assert {path.stat().st_mode & 0o777 for path in (note, first, second)} == {0o640}


@pytest.mark.parametrize(("text", "message"), [("new", "changed"), ("→", "cannot hold")])
def test_a_refused_replacement_writes_nothing(note, text, message):
    original = read_text(note)
    note.write_bytes(b"edited")
    with pytest.raises(InputError, match=message):
        replace_in_place(original, text)
    assert (note.read_bytes(), list(note.parent.iterdir())) == (b"edited", [note])
