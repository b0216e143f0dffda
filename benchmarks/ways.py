"""Which second try mends a failed first answer, and does the mutator earn its call? It resumes.

python benchmarks/ways.py DATA/ifeval/prompts.jsonl --model MODEL

It takes IFEval's tuning prompts, with the checks that are read from them and no judge.
"""

import asyncio

from ifeval_rows import ANSWER_TOKENS, ifeval_options, one_shot, usable_half
from measuring import Bare, Saved, each, share

from context_agent import Criterion, CycleResult, LoopState
from context_agent.constraints import read_rules
from context_agent.core.criteria import Candidate
from context_agent.engine.policy import Rubric
from context_agent.engine.scoring import checked
from context_agent.models.replies import result_in
from context_agent.refine import prompts
from context_agent.refine.fixes import mended

WORDING = prompts.WORDINGS["small"]


def criteria_of(row):
    return tuple(Criterion(name=rule.name, check=rule.check) for rule in read_rules(row.prompt))


async def scored(row, reply):
    criteria = criteria_of(row)
    is_code = any(criterion.name == "valid_format" for criterion in criteria)
    text = mended(result_in(reply, is_code=is_code), () if is_code else criteria).text
    case = Rubric(criteria=criteria, request=row.prompt, is_code=is_code).case(text)
    return Candidate(text=text, verdicts=[await checked(c, case) for c in criteria])


async def second_tries(model, row, first):
    rubric = Rubric(criteria=criteria_of(row), request=row.prompt)
    told = prompts.Briefing(row.prompt, rubric, WORDING, is_plain=True)
    history = [CycleResult(cycle=1, candidates=(first,), improved=True)]
    asked = told.for_mutator(history)
    strategy = await model.ask(asked, WORDING.strategy_tokens, "mutator", WORDING.mutator)
    replies = {"the bare request again": await model.ask(row.prompt, ANSWER_TOKENS)}
    for way in ("afresh", "revised"):
        for how, advice in (("", ""), (", with a strategy", strategy)):
            state = LoopState(history=history, current_instructions=advice)
            prompt = told.revision(state, first, WORDING.rewrite)
            prompt = told.afresh(state) if way == "afresh" else prompt
            replies[way + how] = await model.ask(
                prompt, ANSWER_TOKENS, instructions=told.instructions
            )
    return {"strategy": strategy, "replies": replies}


async def main(args):
    if not args.prompts.exists():
        return print(f"Skipped: {args.prompts} is absent.")
    saved, shots = Saved(args.name, args.model), Saved("ifeval-one-shot", args.model)

    async def measure(row):
        model = Bare(args.model)
        first = await scored(row, (await shots.once(row.key, one_shot, model, row))["text"])
        if not first.faults:
            return None
        replies = (await saved.once(row.key, second_tries, model, row, first))["replies"]
        passes = {way: not (await scored(row, reply)).faults for way, reply in replies.items()}
        print(row.key, *passes.values(), flush=True)
        return passes

    rows = list(filter(criteria_of, usable_half(args.prompts, "tuning")))[: args.rows]
    failed = list(filter(None, await each(measure, rows, args.at_once)))
    print(f"first answers that fail, after code's mends: {share(len(failed), len(rows))}")
    for way in failed[0] if failed else ():
        print(f"{way}: {share(sum(passes[way] for passes in failed), len(failed))}")
    return None


if __name__ == "__main__":
    asyncio.run(main(ifeval_options(__doc__, "ways").parse_args()))
