"""IFEval from the prompt alone: the loop, one shot, and best-of-N on as many calls. It resumes.

python benchmarks/ifeval.py DATA/ifeval/prompts.jsonl --model MODEL [--half tuning|reporting]

The official checker is in `lm-eval`: docs/benchmarks.md says how to install it.
"""

import asyncio
from pathlib import Path

from ifeval_split import read_half
from lm_eval.tasks.ifeval.utils import InputExample, test_instruction_following_strict
from measuring import Bare, Saved, options, share

from context_agent import ContextAgent
from context_agent.framing import framed, paragraphs

MIS_SCORED = {1122}
"""By the official checker."""
LONGEST_ANSWER = 250
"""Words. A prompt that asks for more takes a small model too long, and is left out."""
ANSWER_TOKENS = 512


def is_usable(row):
    words = [
        k["num_words"] for k in row.kwargs if k.get("relation") == "at least" and "num_words" in k
    ]
    return row.key not in MIS_SCORED and max(words, default=0) <= LONGEST_ANSWER


def follows(row, text):
    return test_instruction_following_strict(
        InputExample(**row.model_dump()), text
    ).follow_all_instructions


async def loop(agent, row):
    result = await agent.run(row.prompt)
    return {
        "text": result.best_output,
        "claimed": result.stop_reason == "passed",
        "calls": result.usage.calls,
        "verdicts": [f"{v.status} {v.criterion}: {v.reason}" for v in result.verdicts],
        "error": result.error,
    }


async def one_shot(model, row):
    return {"text": await model.ask(row.prompt, ANSWER_TOKENS), "claimed": False, "calls": 1}


async def best_of_n(model, row, first, calls):
    """As `dspy.BestOfN`: sample until the judge is content. The first sample is the one shot."""
    for spent in range(2, max(calls, 2) + 1, 2):
        text = first if spent == 2 else await model.ask(row.prompt, ANSWER_TOKENS)
        question = "Does the text follow every instruction of the request?"
        if await model.says_yes(
            paragraphs(framed("request", row.prompt), framed("text", text), question)
        ):
            return {"text": text, "claimed": True, "calls": spent}
    return {"text": first, "claimed": False, "calls": spent}


async def main(args):
    if not args.prompts.exists():
        return print(f"Skipped: {args.prompts} is absent.")
    rows = list(filter(is_usable, read_half(args.prompts, args.half)))[: args.rows]
    limit = {"generator": {"max_tokens": ANSWER_TOKENS}}
    agent, model = ContextAgent(args.model, settings=limit), Bare(args.model)
    saved, shots = Saved(args.name, args.model), Saved("ifeval-one-shot", args.model)
    arms = {"one shot": [], "best of N": [], "the loop": []}
    for row in rows:
        first = await shots.once(row.key, one_shot, model, row)
        ours = await saved.once(f"loop {row.key}", loop, agent, row)
        best = await saved.once(
            f"best {row.key}", best_of_n, model, row, first["text"], ours["calls"]
        )
        for answers, answer in zip(arms.values(), (first, best, ours), strict=True):
            answers.append(answer | {"right": follows(row, answer["text"])})
        print(row.key, {arm: answers[-1]["right"] for arm, answers in arms.items()}, flush=True)
    for arm, answers in arms.items():
        claims = [answer["right"] for answer in answers if answer["claimed"]]
        print(f"{arm}: {share(sum(answer['right'] for answer in answers), len(answers))}")
        print(f"  wrong, of those said to pass: {share(claims.count(False), len(claims))}")
        print(f"  calls: {sum(answer['calls'] for answer in answers)}")
    return None


if __name__ == "__main__":
    parser = options(__doc__, "ifeval")
    parser.add_argument("prompts", type=Path)
    parser.add_argument("--rows", type=int, default=40)
    asyncio.run(main(parser.parse_args()))
