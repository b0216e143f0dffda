"""A scripted pupil: it knows a shop's code only if a bullet in its prompt gives it."""

import json
import os
import re

import pytest

from context_agent import ACE


def answer(call):
    fruit = re.search(r"code for (\w+)", call.tag("question"))[1]
    known = re.search(
        rf"^(?:\[(\S+)\] )?(?:Like .*: )?The code for {fruit} is (\w+)", call.tag("playbook"), re.M
    )
    said = {"used": [known[1]], "answer": known[2]} if known else {"answer": "unknown"}
    return json.dumps({"reasoning": "I looked.", **said})


def reflect(call):
    fruit = re.search(r"code for (\w+)", call.tag("question"))[1]
    code = call.tag("right_answer") or call.tag("feedback").split()[-1]
    return json.dumps(
        {"diagnosis": "d", "when": "", "then": f"The code for {fruit} is {code}.", "kind": "clue"}
    )


@pytest.fixture
def pupil(server):
    os.environ["ACE_EMBEDDER"] = "none"
    server.roles |= {"generator": answer, "reflector": reflect, "curator": lambda call: "{}"}
    return server


@pytest.fixture
def make_ace(pupil):
    return lambda **options: ACE("scripted", base_url=pupil.url, **options)


@pytest.fixture
def rows():
    codes = {"apples": "AX", "pears": "PX", "plums": "LX", "figs": "FX"}
    return [(f"What is the code for {fruit}?", code) for fruit, code in codes.items()]
