"""Whether `facts_supported` tells faithful summaries from edited ones, on SummEdits.

    python benchmarks/summedits.py path/to/summedits --model local:HuggingFaceTB/SmolLM3-3B
    python benchmarks/summedits.py path/to/summedits --model NAME --rows 60 --spread --at-once 60

A small judge leaves the criterion to the verifier, if that is installed. Set thresholds and tune
prompts with `--split evaluation` only.
"""

import asyncio
import hashlib
import json
import re
import time
from collections import Counter
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from measuring import Saved, each, finished, options, saved_as, share, slug

from context_agent import ContextAgent, ContextProgram, Source, Store

WORD = re.compile(r"\w+")
# A program's first source brings `facts_supported` with it.
PROGRAM = ContextProgram(
    name="summedits",
    request="Check this summary against the document",
    criteria=[{"name": "not_empty", "check": {"min_words": 1}}],
)


def chosen(folder, split, count, spread):
    """Half of them faithful, and the domains in turn. A hash picks them, so more rows keep these.

    With `spread`, no document gives a second row before each has given one.
    """
    rows = [
        row | {"domain": path.stem}
        for path in sorted(folder.glob("*.json"))
        for row in json.loads(path.read_bytes())
        if row["split"] == split
    ]
    rows.sort(key=lambda row: hashlib.sha256(row["id"].encode()).digest())
    by_label = []
    for label in (0, 1):
        own = [row for row in rows if row["label"] == label]
        domains = [[row for row in own if row["domain"] == d] for d in _domains(rows)]
        by_label.append([row for turn in zip_longest(*domains) for row in turn if row])
    if count > 2 * min(map(len, by_label)):
        raise SystemExit(f"{folder} has only {2 * min(map(len, by_label))} such rows in balance.")
    picked, uses = [], Counter()
    for number in range(count):
        left = by_label[number % 2]
        row = min(left, key=lambda row: uses[row["doc"]]) if spread else left[0]
        left.remove(row)
        uses[row["doc"]] += 1
        picked.append(row)
    return picked


def _domains(rows):
    return sorted({row["domain"] for row in rows})


def edits(row):
    """The spans of the summary that differ from the original. A deletion marks its neighbours."""
    words = list(WORD.finditer(row["summary"]))
    before, after = WORD.findall(row["original_summary"]), [word[0] for word in words]
    for how, _, _, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        if how != "equal":
            yield from words[first:last] or words[max(first - 1, 0) : first + 1]


def at_the_edit(row, claims):
    """Whether the sentence of a failing claim holds an edit."""
    return any(
        claim["start"] <= word.start() < claim["start"] + len(claim["place"])
        for claim in claims
        for word in edits(row)
        if claim["place"]
    )


def names_the_edit(row, claims):
    """Whether a failing claim, in words other than the whole sentence, has a word of an edit."""
    own = (c["note"] + " " + c["statement"] * (c["statement"] != c["place"]) for c in claims)
    said = set(WORD.findall(" ".join(own).casefold()))
    old, new = (set(WORD.findall(row[key].casefold())) for key in ("original_summary", "summary"))
    changed = (old ^ new) or {word[0].casefold() for word in edits(row)}
    telling = {word for word in changed if len(word) > 3 or word.isdigit() or word in ("no", "not")}
    return bool(said & (telling or changed))


async def measure(agent, row):
    began, cpu = time.perf_counter(), time.process_time()
    source = Source(name="document", text=row["doc"])
    result = await agent.evaluate(PROGRAM, row["summary"], sources=[source], run_id=slug(row["id"]))
    [verdict] = [v for v in finished(result).verdicts if v.criterion == "facts_supported"]
    return {
        "status": verdict.status,
        "failing": [claim.model_dump() for claim in verdict.claims if claim.fails],
        "deciders": sorted({claim.decided_by for claim in verdict.claims}),
        "calls": result.usage.calls,
        "seconds": time.perf_counter() - began,
        "cpu": time.process_time() - cpu,
    }


def report(rows, results, at_once):
    count = Counter((row["label"], r["status"]) for row, r in zip(rows, results, strict=True))
    good, bad = (sum(row["label"] == label for row in rows) for label in (1, 0))
    undecided = count[0, "ERROR"] + count[1, "ERROR"]
    right = count[1, "PASS"] + count[0, "FAIL"]
    print(f"{len(rows)} rows of {len({row['doc'] for row in rows})} documents")
    for label, name in ((1, "faithful"), (0, "unfaithful")):
        said = (f"{count[label, status]} {status}" for status in ("PASS", "FAIL", "ERROR"))
        print(f"{name}: {', '.join(said)}")
    print("false passes, of the unfaithful:", share(count[0, "PASS"], bad))
    print("false fails, of the faithful:", share(count[1, "FAIL"], good))
    print("undecided:", share(undecided, len(rows)))
    print("The labels are in balance, so the next two are balanced accuracies.")
    print("right, where undecided counts as wrong:", share(right, len(rows)))
    print("right, where undecided counts as a fail:", share(right + count[0, "ERROR"], len(rows)))
    print("right, of the decided rows alone:", share(right, len(rows) - undecided))
    true_fails = [
        (row, result["failing"])
        for row, result in zip(rows, results, strict=True)
        if (row["label"], result["status"]) == (0, "FAIL")
    ]
    for words, test in (("is at an edited sentence", at_the_edit), ("names it", names_the_edit)):
        hits = sum(test(*fail) for fail in true_fails)
        print(f"true fails with a claim that {words}:", share(hits, len(true_fails)))
    print("claims decided by:", ", ".join(sorted({d for r in results for d in r["deciders"]})))
    calls, seconds, cpu = (
        sum(r[key] for r in results) / len(rows) for key in ("calls", "seconds", "cpu")
    )
    alone = f", {cpu:.1f} s of this process's CPU" if at_once == 1 else f", {at_once} at once"
    print(f"a row: {calls:.1f} calls, {seconds:.1f} s{alone}")


async def main():
    parser = options(__doc__, "summedits", halves=False)
    parser.add_argument("folder", type=Path, help="with a JSON file for each domain")
    parser.add_argument("--base-url")
    parser.add_argument("--profile", choices=["small", "large"])
    parser.add_argument("--split", choices=["evaluation", "test"], default="test")
    parser.add_argument("--rows", type=int, default=150, help="an even number")
    parser.add_argument("--spread", action="store_true", help="as many documents as can be")
    parser.add_argument("--at-once", type=int, default=1)
    given = parser.parse_args()
    if given.rows < 2 or given.rows % 2:
        parser.error("--rows must be even and above 0, to balance the labels")
    name = given.name, given.model, given.profile
    agent = ContextAgent(
        given.model,
        base_url=given.base_url,
        profile=given.profile,
        concurrency=given.at_once,
        store=Store(saved_as(*name).with_suffix(".db")),
    )
    rows, saved = chosen(given.folder, given.split, given.rows, given.spread), Saved(*name)
    results = await each(
        lambda row: saved.once(row["id"], measure, agent, row), rows, given.at_once
    )
    report(rows, results, given.at_once)


if __name__ == "__main__":
    asyncio.run(main())
