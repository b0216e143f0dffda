import sys

import pytest

from context_agent._support.processes import split


@pytest.mark.parametrize(
    ("platform", "command", "words"),
    [
        ("linux", r"my\ lint 'a b' #c", ["my lint", "a b", "#c"]),
        ("win32", r"tools\lint.exe {}", [r"tools\lint.exe", "{}"]),
        ("win32", r'"C:\My Tools\lint" \\host\rules', [r"C:\My Tools\lint", r"\\host\rules"]),
    ],
)
def test_a_backslash_means_what_it_does_on_the_platform(platform, command, words, monkeypatch):
    with monkeypatch.context() as there:
        there.setattr(sys, "platform", platform)
        found = split(command)
    assert found == words
