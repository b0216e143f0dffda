"""Train a playbook on CLINC150 intents, and score it beside no playbook. It resumes if stopped.

python benchmarks/clinc.py DATA/clinc --model local:HuggingFaceTB/SmolLM2-1.7B-Instruct
"""

import argparse
import csv
from pathlib import Path

from measuring import RESULTS

from context_agent import ACE, Store, events


def rows(path, count=None):
    with path.open(newline="", encoding="utf-8") as file:
        return [(row["question"], row["answer"]) for row in csv.DictReader(file)][:count]


def show(event):
    if isinstance(event, events.Progress):
        print(f"{event.message} ({event.usage})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--domain", default="banking")
    parser.add_argument("--train", type=int, default=75)
    parser.add_argument("--rows", type=int, default=100, help="validation rows to score")
    parser.add_argument("--name", default="clinc", help="another name starts afresh")
    args = parser.parse_args()
    training = args.folder / f"{args.domain}_train.csv"
    if not training.exists():
        return print(f"Skipped: {training} is absent.")

    name = f"{args.name}-{args.domain}-{args.train}"
    ace = ACE(
        args.model,
        playbook=name,
        store=Store(RESULTS / "store.db"),
        instructions="Name the intent of the customer's message.",
        choices=sorted({answer for _, answer in rows(training)}),
        reasoning=False,
        tuning={"top_k": 3},
    )
    trained = ace.train_sync(rows(training, args.train), batch_size=5, run_id=name, on_event=show)
    print(f"Training: {len(ace.playbook.bullets)} bullets ({trained.usage})", flush=True)
    held_out = rows(args.folder / f"{args.domain}_val.csv", args.rows)
    scored = ace.evaluate_sync(held_out, compare=True, run_id=f"{name}-{args.rows}", on_event=show)
    return print(*scored.notes, f"({scored.usage})")


if __name__ == "__main__":
    main()
