"""Learn a playbook for finance questions, and score it on rows that it never saw.

    python examples/run_finance.py --export-skill finance/SKILL.md

Rows are JSON lines with a `context` and a `target`, as in the Formula data set. The model gets the
question without its formula, so it must learn which answers are percentages and which fractions.
"""

import argparse
import hashlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from context_agent import ACE, InputError, ProgramResult, Store, Verdict, events

SAMPLE = Path(__file__).parent / "sample_inputs" / "finance.jsonl"
INSTRUCTIONS = "Answer the finance question with a plain number rounded to two places."


def read(path: Path) -> list[tuple[str, str]]:
    try:
        rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        return [(question_in(row["context"]), row["target"]) for row in rows]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} must be JSON lines of context and target: {error}") from None


def question_in(context: str) -> str:
    return context.split("Question: ", 1)[-1].split(". Answer:", 1)[0].strip()


def show(event: events.Event) -> None:
    if isinstance(event, events.Progress):
        print(f"{event.message} ({event.usage})", file=sys.stderr)
    elif isinstance(event, events.Notice | events.Loading):
        print(event.message, file=sys.stderr)


def finished(result: ProgramResult) -> ProgramResult:
    if result.error:
        sys.exit(result.error)
    return result


def tally(verdicts: Sequence[Verdict]) -> str:
    statuses = [verdict.status for verdict in verdicts]
    return f"{statuses.count('PASS')} of {len(statuses)} right, {statuses.count('ERROR')} in error"


def main(args: argparse.Namespace) -> None:
    sample = read(SAMPLE)
    half = len(sample) // 2
    train = (read(args.train) if args.train else sample[:half])[: args.train_size]
    test = (read(args.test) if args.test else sample[half:])[: args.test_size]

    # The same experiment gets the same id, so running it again with a store resumes it.
    experiment = json.dumps([args.model, train, test, args.batch_size, args.validate])
    name = f"finance-{hashlib.sha256(experiment.encode()).hexdigest()[:8]}"
    store = Store(args.store) if args.store else None
    ace = ACE(args.model, playbook=name, store=store, instructions=INSTRUCTIONS)

    result = finished(
        ace.train_sync(
            train,
            batch_size=args.batch_size,
            validation=test if args.validate else None,
            run_id=f"{name}-train",
            on_event=show,
        )
    )
    if not args.validate:
        result = finished(
            ace.evaluate_sync(test, compare=True, run_id=f"{name}-test", on_event=show)
        )

    print(f"Without the playbook: {tally(result.baseline)}")
    print(f"With the playbook:    {tally(result.verdicts)}")
    for bullet in ace.playbook.bullets:
        print(bullet)
    if args.export_skill:
        ace.export(args.export_skill)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="by default, it follows from your keys")
    parser.add_argument("--train", type=Path, metavar="FILE", help="default: half of the sample")
    parser.add_argument("--test", type=Path, metavar="FILE", help="default: its other half")
    parser.add_argument("--train_size", type=int, help="use only the first so many rows")
    parser.add_argument("--test_size", type=int, help="use only the first so many rows")
    parser.add_argument("--batch_size", type=int, default=1)
    parser.add_argument(
        "--validate",
        action="store_true",
        help="choose the revision by the test rows, whose score is then no longer held out",
    )
    parser.add_argument("--store", metavar="PATH", help="record the runs here, and resume them")
    parser.add_argument("--export-skill", metavar="PATH", help="such as finance/SKILL.md")
    try:
        main(parser.parse_args())
    except InputError as error:
        parser.error(str(error))
