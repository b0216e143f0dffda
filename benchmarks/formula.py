"""A playbook for the Formula set's finance questions, beside no playbook. It resumes.

python benchmarks/formula.py DATA/formula --model MODEL

Tuning is on the validation rows, and reporting on the test rows.
"""

import json
from pathlib import Path

from measuring import Playbooks, options

from context_agent import Playbook

INSTRUCTIONS = "Answer the finance question with a plain number, rounded to two decimal places."
SPLITS = {"tuning": "val_subset_300", "reporting": "test"}


def rows(path):
    """As in the ACE paper, the formula that comes before each question is left out."""
    return [
        (row["context"].partition("Question: ")[2].rpartition(". Answer:")[0], row["target"])
        for row in map(json.loads, path.read_bytes().splitlines())
    ]


def main(args):
    if not args.folder.exists():
        return print(f"Skipped: {args.folder} is absent.")
    training = rows(args.folder / "formula_train_subset_500.jsonl")[: args.train]
    held_out = rows(args.folder / f"formula_{SPLITS[args.half]}.jsonl")[: args.rows]
    playbooks = Playbooks(args.name, args.model, instructions=INSTRUCTIONS, tuning={"top_k": 3})
    playbooks.score("no playbook", Playbook(), args.half, held_out)
    name = f"a playbook from {args.train} rows"
    return playbooks.score(name, playbooks.trained(name, training), args.half, held_out)


if __name__ == "__main__":
    parser = options(__doc__, "formula")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", type=int, default=40, help="rows to learn from")
    parser.add_argument("--rows", type=int, default=40, help="rows to score")
    main(parser.parse_args())
