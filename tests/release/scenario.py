"""What the release was asked to do, and the scripted model that answered it.

`make_fixtures.py` and the tests both use this, so that they ask the same things.
"""

import json
import os
import re

from scripted import judge, write

from context_agent import Budget, ContextAgent, Store, load_program

REQUEST = "Write a note about our fruit"
EXAMPLE = "Example: ship v2."
FRUIT = ("--program", "fruit.yaml")
BATCH = ("batch", "in", *FRUIT, "--output-dir", "out", "--concurrency", 1)
TABLE = ("batch", "notes.csv", "--column", "text", "--id-column", "id", "--concurrency", 1)

# Each command, with the number of calls after which its budget paused it.
PAUSED = {
    "mid_loop": (6, (REQUEST, "--candidates", 1, "--criterion", "Use at most 40 words")),
    "after_bootstrap": (1, (REQUEST, "--candidates", 1)),
    "draft": (4, (*FRUIT, "--input", "draft.txt", "--output", "better.txt")),
    "training": (5, ("playbook", "train", "codes.csv", "--playbook", "half")),
    "skill": (2, ("improve-skill", "--target", "deploy", "--candidates", 1)),
    "audit": (2, ("audit", *FRUIT, "--cases", "cases.csv", "--concurrency", 1)),
    "batch": (24, BATCH),
    "table_batch": (3, (*TABLE, "--prompt", "Check our fruit notes", "--eval-only")),
}


def run_from_python(server, max_calls):
    """A run that only the same call can resume."""
    budget = Budget(max_calls=max_calls)
    agent = ContextAgent(
        "scripted", base_url=server.url, store=Store("store/runs.db"), budget=budget
    )
    return agent.run_program_sync(load_program("fruit.yaml"), run_id="from-python")


def prepare(server):
    """Have the server play every role that these jobs need."""
    os.environ["ACE_EMBEDDER"] = "none"
    server.roles |= {
        "generator": _generate,
        "judge": _judge,
        "reflector": _reflect,
        "curator": lambda call: "{}",
    }


def purpose(call):
    """A call's role and the text that it is about, without the wording around them."""
    return f"{call.role}: {call.tag('text') or call.tag('draft') or call.tag('question')}"


def _fruit_asked_for(call):
    found = re.search(r"What is the code for (\w+)", call.tag("question") or call.prompt)
    return found and found[1]


def _generate(call):
    if fruit := _fruit_asked_for(call):
        known = re.search(rf"\[(\S+)\] .*The code for {fruit} is (\w+)", call.prompt)
        said = {"used": [known[1]], "answer": known[2]} if known else {"answer": "unknown"}
        return json.dumps({"reasoning": "I looked.", **said})
    if "# Deploy" in call.prompt:
        return f"{call.tag('draft')}\n\n{EXAMPLE}"
    return write(call)


def _judge(call):
    verdicts = json.loads(judge(call))
    if "has_example" in verdicts and EXAMPLE not in call.tag("text"):
        verdicts["has_example"] = {"reason": "no example", "verdict": "FAIL"}
    return json.dumps(verdicts)


def _reflect(call):
    lesson = f"The code for {_fruit_asked_for(call)} is {call.tag('right_answer')}."
    return json.dumps({"diagnosis": "It did not know.", "when": "", "then": lesson, "kind": "clue"})
