"""IFEval from the prompt alone: the loop, one shot, and best-of-N on as many calls. It resumes.

python benchmarks/ifeval.py DATA/ifeval/prompts.jsonl --model MODEL [--half tuning|reporting]

The official checker is in `lm-eval`: docs/benchmarks.md says how to install it.
"""

import asyncio
from statistics import median

from ifeval_rows import ANSWER_TOKENS, ifeval_options, one_shot, usable_half
from langdetect import DetectorFactory
from lm_eval.tasks.ifeval.utils import InputExample, test_instruction_following_strict
from measuring import Bare, Saved, each, share

from context_agent import ContextAgent
from context_agent._support.prompt_parts import framed, paragraphs

ARMS = "one shot", "best of N", "the loop"
DetectorFactory.seed = 0  # The checker guesses a text's language, at random by default.


def follows(row, text):
    return test_instruction_following_strict(
        InputExample(**row.model_dump()), text
    ).follow_all_instructions


async def loop(model, row):
    agent = ContextAgent(model, settings={"generator": {"max_tokens": ANSWER_TOKENS}})
    result = await agent.run(row.prompt)
    if result.error and not result.usage.output_tokens:
        raise SystemExit(result.error)
    written = [candidate for cycle in result.history for candidate in cycle.candidates]
    return {
        "text": result.best_output,
        "claimed": result.stop_reason == "passed",
        "calls": result.usage.calls,
        "mended": [name for c in written if c.text == result.best_output for name in c.mended],
        "verdicts": [f"{v.status} {v.criterion}: {v.reason}" for v in result.verdicts],
        "tries": [candidate.defect or candidate.task for candidate in written],
        "error": result.error,
    }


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
    saved, shots = Saved(args.name, args.model), Saved("ifeval-one-shot", args.model)

    async def measure(row):
        model = Bare(args.model)
        first = await shots.once(row.key, one_shot, model, row)
        ours = await saved.once(f"loop {row.key}", loop, args.model, row)
        best = await saved.once(
            f"best {row.key}", best_of_n, model, row, first["text"], ours["calls"]
        )
        answers = [each | {"right": follows(row, each["text"])} for each in (first, best, ours)]
        print(row.key, *(answer["right"] for answer in answers), flush=True)
        return answers

    rows = usable_half(args.prompts, args.half)[: args.rows]
    measured = await each(measure, rows, args.at_once)
    for arm, answers in zip(ARMS, zip(*measured, strict=True), strict=True):
        right = [answer for answer in answers if answer["right"]]
        claims = [answer["right"] for answer in answers if answer["claimed"]]
        print(f"{arm}: {share(len(right), len(answers))}")
        print(f"  right, with a mend by code: {sum(bool(a.get('mended')) for a in right)}")
        print(f"  wrong, of those said to pass: {share(claims.count(False), len(claims))}")
        print(f"  median words: {median(len(answer['text'].split()) for answer in answers)}")
        print(f"  calls: {sum(answer['calls'] for answer in answers)}")
    return None


if __name__ == "__main__":
    asyncio.run(main(ifeval_options(__doc__, "ifeval", halves=True).parse_args()))
