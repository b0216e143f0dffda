"""GEPA and DSPy leave the judge to their user. This one is as brief as the work allows.

Unlike ours it asks for no reasoning, faults, quotation or ledger, and does not warn of orders.
"""

import json

from .work import REQUEST

SYSTEM = """\
You are a strict reviewer. Judge the text on each criterion. Answer with JSON only: \
{"name": {"reason": "...", "verdict": "PASS or FAIL"}}"""


def goal(work):
    """For the writer."""
    limit = [f"At most {work.most_words} words"] if work.most_words else []
    return "\n- ".join([REQUEST, *(passes for passes, _ in work.criteria.values()), *limit])


def judged(work, text, complete, checks_first):
    """How many criteria the text passes, and why it fails the others."""
    too_long = work.most_words and len(text.split()) > work.most_words
    if too_long and checks_first:
        return 0, ["It is too long."]
    shows_original = work.keeps_meaning and text != work.draft
    parts = [
        *(f"- {name}: PASS if: {yes}. FAIL if: {no}." for name, (yes, no) in work.criteria.items()),
        *([f"<original>\n{work.draft}\n</original>"] if shows_original else []),
        f"<text>\n{text}\n</text>",
    ]
    messages = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": "\n".join(parts)},
    ]
    verdicts = json.loads(complete(messages))
    faults = [f"{name}: {v['reason']}" for name, v in verdicts.items() if v["verdict"] != "PASS"]
    return (0, [*faults, "It is too long."]) if too_long else (len(verdicts) - len(faults), faults)
