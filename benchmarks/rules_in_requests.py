"""Measure `read_rules` on requests that people wrote, most of which state no rule of form.

python benchmarks/rules_in_requests.py requests.jsonl [--half tuning|reporting]
"""

import argparse
import json
from hashlib import sha256
from pathlib import Path

from ifeval_rows import half_of
from measuring import share

from context_agent.constraints import read_rules

LABELS = Path(__file__).with_name("rules_in_requests.json")
"""For the start of a request's hash, whether each check is right. Model-labelled."""


def measure(requests: list[str]) -> None:
    labels: dict[str, dict[str, bool]] = json.loads(LABELS.read_bytes())
    verdicts, known_right = [], 0
    for request in requests:
        key = sha256(request.encode()).hexdigest()[:8]
        labelled = labels.get(key, {})
        known_right += sum(labelled.values())
        for rule in read_rules(request):
            check = rule.check.describe()
            if check not in labelled:
                print(f"No label, so counted as wrong: {key}, {check!r}, from {rule.source!r}")
            verdicts.append(labelled.get(check, False))
    print(f"{len(requests)} requests")
    print(f"checks that are right: {share(sum(verdicts), len(verdicts))}")
    print(f"found, of the checks labelled right: {share(sum(verdicts), known_right)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="JSON Lines, each with a `request`")
    parser.add_argument("--half", choices=["tuning", "reporting"], default="tuning")
    options = parser.parse_args()
    if options.data.is_file():
        requests = [json.loads(line)["request"] for line in options.data.read_bytes().splitlines()]
        measure([request for request in requests if half_of(request) == options.half])
    else:
        print(f"Skipped: {options.data} is absent. Give the path of the requests.")


if __name__ == "__main__":
    main()
