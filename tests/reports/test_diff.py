import shutil
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from context_agent.reports.diff import unified_diff, word_diff

needs_patch = pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
lines = st.sampled_from(["a\n", "b\n", "c\n" * 7, "\n", "-- x\n", "d\r\n", "e\x0cf\u2028", "g "])
texts = st.lists(lines, max_size=25).map("".join)


def patched(folder, before, after, name="note.txt"):
    (folder / name).write_bytes(before.encode())
    command = ["patch", "-p0", "--binary", "--batch", "--fuzz=0"]
    diff = unified_diff(before, after, name).encode()
    done = subprocess.run(command, input=diff, cwd=folder, capture_output=True, check=True)
    assert b"offset" not in done.stdout
    return (folder / name).read_bytes().decode()


@needs_patch
@settings(derandomize=True, deadline=None, max_examples=150)
@given(before=texts, after=texts)
@example(before="a", after="a\n")
@example(before="a\n", after="a")
@example(before="", after="a")
def test_patch_turns_one_text_into_the_other(tmp_path_factory, before, after):
    assert patched(tmp_path_factory.mktemp("patch"), before, after) == after


@needs_patch
@pytest.mark.parametrize("name", ["my note.txt", 'a"b\nc.txt', "résumé.md"])
def test_patch_finds_a_file_with_an_awkward_name(tmp_path, name):
    assert patched(tmp_path, "a\n", "b\n", name) == "b\n"


def test_equal_texts_have_no_diff():
    assert unified_diff("a\n", "a\n", "f") == ""


def test_scattered_edits_to_a_long_text_stay_small():
    before = [f"line {n}\n\n" for n in range(20_000)]
    after = [line if n % 100 else "edited\n\n" for n, line in enumerate(before)]
    diff = unified_diff("".join(before), "".join(after), "f")
    assert diff.count("\n-line") == diff.count("\n+edited") == diff.count("\n@@") == 200


def test_only_the_changed_words_are_marked():
    [(line, passages)] = word_diff("Take 40 mg PO daily.\n", "Take 40 mg by mouth daily.\n")
    marked = [(sign, text) for sign, pieces in passages for text, changed in pieces if changed]
    assert (line, marked) == (1, [("-", "PO"), ("+", "by mouth")])


@settings(derandomize=True, deadline=None)
@given(st.text("ab ,", min_size=1), st.text("ab .", min_size=1))
def test_marking_words_loses_no_character(before, after):
    for _, passages in word_diff(before, after):
        assert ["".join(piece.text for piece in p.pieces) for p in passages] == [before, after]
