"""A target that knows a fruit's code only if its prompt says so, and a proposer that can say it."""

import csv
import json
import re

import pytest

CODES = {"apple": "AX", "pear": "PX", "plum": "MX", "fig": "FX"}
SIZES = ["tiny", "small", "large", "huge", "ripe", "sour", "soft", "hard", "pale", "dark"]


def target(call):
    fruit = next(fruit for fruit in CODES if fruit in call.prompt)
    found = re.search(rf"{fruit} is (\w+)", call.system)
    return found[1] if found else "no idea"


def teach_one_more(call):
    """Two candidates: one that is no use, and one with the code of a fruit that failed."""
    prompt = call.tag("prompt")
    fruit, code = re.search(r"\] \w+ (\w+) => (\w+)", call.tag("failures")).groups()
    texts = (
        f"{prompt}\nThink hard{'!' * len(call.tag('tried'))}"[:400],
        f"{prompt}\n{fruit} is {code}",
    )
    return json.dumps({"candidates": [{"change": text[-12:], "prompt": text} for text in texts]})


@pytest.fixture
def rows():
    return [(f"{size} {fruit}", code) for size in SIZES for fruit, code in CODES.items()]


@pytest.fixture
def held_out():
    return [
        (f"{age} {fruit}", code) for age in ("old", "new", "dry") for fruit, code in CODES.items()
    ]


@pytest.fixture(autouse=True)
def shop(server):
    server.roles |= {"generator": target, "proposer": teach_one_more}


@pytest.fixture
def proposes(server):
    """Have the proposer offer these prompts, or these fields, in every round."""

    def offer(*candidates):
        fields = [{"prompt": c} if isinstance(c, str) else c for c in candidates]
        server.says("proposer", json.dumps({"candidates": fields}))

    return offer


@pytest.fixture
def files(tmp_path, rows, held_out):
    (tmp_path / "prompt.txt").write_text("Give the code.\n")
    for name, table in (("cases.csv", rows), ("held-out.csv", held_out)):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([("question", "answer"), *table])
    return "prompt.txt", "--tasks", "cases.csv"
