"""Measure what context-agent costs, beside GEPA, DSPy and ace-framework.

Run it from the repository's root. Three figures are calls / prompt characters / round trips.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from platformdirs import user_cache_path

from . import counts, large_playbook, timings
from .environment import python_with_peers
from .table import HEAD

TABLE = {
    "refining": counts.refining,
    "checks": counts.checks,
    "training": counts.training,
    "answering": counts.answering,
    "waiting": timings.waiting,
    "searching": large_playbook.searching,
    "merging": large_playbook.merging,
    "starting": timings.starting,
    "growth": timings.growth,
}
ROWS = TABLE | {"roles": counts.roles, "calls": counts.calls}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument(
        "rows",
        nargs="*",
        metavar="ROW",
        help=f"Of {', '.join(TABLE)}; by default, all. `roles` and `calls` break the first down.",
    )
    parser.add_argument(
        "--environment",
        type=Path,
        default=user_cache_path("context-agent") / "peers",
        help="The virtual environment for the peers. It is made if need be.",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    peers = partial(python_with_peers, arguments.environment)
    print(HEAD)
    for name in arguments.rows or TABLE:
        for _, lines in groupby(ROWS[name](peers), key=lambda line: line.work):
            for number, line in enumerate(lines):
                print(replace(line, work="") if number else line, flush=True)


main()
