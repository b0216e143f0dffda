"""How often `optimize` claims a gain where there can be none. It needs no model.

The target ignores the prompt and is right at random. Each round has four new prompts.

    python benchmarks/false_gains.py
"""

import argparse
import asyncio
import itertools
import json
import random

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from context_agent import ContextAgent, PromptProgram
from context_agent.core.optimization import Optimization
from context_agent.optimize.paired import compare

TASKS, TESTS = 100, 150


async def optimize(seed: int, right: float) -> Optimization:
    numbers = itertools.count()

    def propose(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        candidates = [{"prompt": f"Answer in way {next(numbers)}."} for _ in range(4)]
        return ModelResponse(parts=[TextPart(json.dumps({"candidates": candidates}))])

    async def target(prompt: str, question: str) -> str:
        # The prompt only seeds the draw, so that the order of the calls does not matter.
        return "yes" if random.Random(f"{seed} {prompt} {question}").random() < right else "no"

    rows = [(f"question {n}", "yes") for n in range(TASKS + TESTS)]
    program = PromptProgram(rows=rows[:TASKS], test=rows[TASKS:], runner=target)
    result = await ContextAgent(FunctionModel(propose)).run_program(program, "Answer.")
    if result.error or not result.optimization:
        raise SystemExit(result.error)
    return result.optimization


def is_claimed_without_correction(record: Optimization) -> bool:
    rows = [row.id for row in record.rows if row.part == "validation"]
    seed, best = record.candidates[0], record.candidates[record.best]
    return compare(seed.answers, best.answers, rows, "validation").gain_is_shown


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--right", type=float, default=0.5, help="The target's chance.")
    arguments = parser.parse_args()
    records = [await optimize(seed, arguments.right) for seed in range(arguments.runs)]
    # Test rows do not steer the search, so each run also shows what is claimed without them.
    counts = {
        "a candidate won in validation": sum(bool(r.best) for r in records),
        "claimed on the test rows": sum(r.gain_is_shown for r in records),
        "claimed with no test rows": sum(
            bool(r.validation and r.validation.gain_is_shown) for r in records
        ),
        "the same, if the choice were ignored": sum(map(is_claimed_without_correction, records)),
    }
    for name, count in counts.items():
        print(f"{name}: {count} of {len(records)}")
    print(f"most calls to the proposer: {max(r.proposer_calls for r in records)}")
    print(f"most rollouts: {max(r.rollouts for r in records)}")


if __name__ == "__main__":
    asyncio.run(main())
