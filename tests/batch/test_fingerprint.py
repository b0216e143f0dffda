import os
import re
import subprocess
import sys
import threading
from functools import cache, partial
from pathlib import Path

import pytest

from context_agent import ContextProgram, Criterion, Store, run_batch
from context_agent.batch.fingerprint import fingerprint


def program_of(check):
    return ContextProgram(name="p", criteria=[Criterion(name="c", check=check)])


def has(text, word):
    return word in text


class Has:
    def __init__(self, word):
        self.pattern, self.lock = re.compile(word), threading.Lock()

    def __call__(self, text):
        return bool(self.pattern.search(text))


def from_source(source, **names):
    exec(source, names)
    return names["check"]


CHECKS = {
    "closure": lambda word: lambda text: word in text,
    "default": lambda word: lambda text, word=word: word in text,
    "partial": lambda word: partial(has, word=word),
    "object": Has,
    "method": lambda word: Has(word).__call__,
    "cached": lambda word: cache(lambda text: word in text),
    "global": lambda word: from_source("def check(text): return WORD in text", WORD=word),
    "typed in": lambda word: from_source(f"def check(text): return {word!r} in text"),
    "called": lambda word: from_source("def check(text): return other(text)", other=Has(word)),
    "one line": lambda word: {"A": lambda t: "A" in t, "pears": lambda t: "pears" in t}[word],
}


@pytest.mark.parametrize("make", CHECKS.values(), ids=CHECKS)
def test_it_changes_with_what_a_check_holds_and_only_then(make):
    first, again, other = (fingerprint(program_of(make(word))) for word in ("A", "A", "pears"))
    assert first == again != other


def test_it_is_the_same_in_every_process():
    script = """
from context_agent import ContextProgram, Criterion
from context_agent.batch.fingerprint import fingerprint
words, thing = set("abcdefgh"), object()
check = lambda text: bool(thing) and text in words and text not in {"x", "y", "z"}
print(fingerprint(ContextProgram(name="p", criteria=[Criterion(name="c", check=check)])))
"""
    printed = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | seed)
        for seed in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    }
    assert len(printed) == 1


def test_it_changes_with_a_module_that_is_not_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    prints = set()
    for answer in (True, False):
        Path(tmp_path, "far_checks.py").write_text(f"def check(text): return {answer}")
        prints.add(fingerprint(program_of({"python": "far_checks:check"})))
    assert len(prints) == 2


async def test_a_batch_is_scored_again_after_its_check_has_changed(make_agent, notes):
    agent = make_agent(store=Store("runs.db"))
    for word, passed in [(":", 3), ("pears", 1)]:
        result = await run_batch(agent, program_of(partial(has, word=word)), "in", eval_only=True)
        assert result.passed == passed
