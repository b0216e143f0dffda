"""Measure what context-agent costs, beside GEPA, DSPy and ace-framework.

Run it from the repository's root. Three figures are calls / prompt characters / round trips.
"""

import argparse
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from . import counts
from .environment import python_with_peers
from .table import HEAD

ROWS = {
    row.__name__: row
    for row in (
        counts.refining,
        counts.roles,
        counts.calls,
        counts.checks,
        counts.training,
        counts.answering,
    )
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}.")
    parser.add_argument(
        "--environment",
        type=Path,
        default=user_cache_path("context-agent") / "peers",
        help="The virtual environment for the peers. It is made if need be.",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    print(HEAD)
    for name in arguments.rows or ROWS:
        for line in ROWS[name](partial(python_with_peers, arguments.environment)):
            print(line, flush=True)


main()
