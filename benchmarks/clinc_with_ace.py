"""Have ace-framework learn a skillbook from CLINC150's rows, for `clinc.py --skillbook`.

    PEERS/bin/python benchmarks/clinc_with_ace.py DATA/clinc/banking_train.csv FILE --model MODEL

It runs in the peers' environment, and needs a model that calls tools.
"""

import argparse
import csv
from pathlib import Path

from ace import ACE, Agent, Reflector, Sample, SimpleEnvironment, SkillManager


def main(args):
    with args.table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    choices = ", ".join(sorted({row["answer"] for row in rows}))
    task = f"Name the intent of the customer's message. The answer is one of: {choices}."
    model = {"model": args.model, "model_settings": {"max_tokens": 1000, "temperature": 0.2}}
    runner = ACE.from_roles(
        agent=Agent(**model),
        reflector=Reflector(**model),
        skill_manager=SkillManager(**model),
        environment=SimpleEnvironment(),
    )
    for row in rows[: args.train]:
        [result] = runner.run([Sample(row["question"], task, row["answer"])])
        runner.skillbook.save_to_file(args.skillbook, exclude_embeddings=True)
        print(f"{len(runner.skillbook.skills())} skills", result.error or "", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("skillbook")
    parser.add_argument("--model", required=True, help="as pydantic-ai names it")
    parser.add_argument("--train", type=int, default=20, help="rows to learn from")
    main(parser.parse_args())
