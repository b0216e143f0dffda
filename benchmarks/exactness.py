"""Can a judge count, and compare letter by letter? It resumes.

python benchmarks/exactness.py DATA/ifeval/prompts.jsonl --model MODEL

It takes IFEval's tuning prompts with an exact demand that no check is read for. The model answers
each, and judges its answer on those demands. The official checker has the right verdict.
"""

import asyncio

from ifeval import follows
from ifeval_rows import ifeval_options, one_shot, usable_half
from measuring import Bare, Saved, each, share
from rules import claims_of_check, claims_of_label

from context_agent.bootstrap.build_program import users_criterion
from context_agent.constraints import is_exact, other_demands, read_rules
from context_agent.engine.judge import judge
from context_agent.engine.policy import Rubric


def with_unread_rules(row):
    read = set().union(*(claims_of_check(rule.check) for rule in read_rules(row.prompt)))
    unread = [
        (label, given)
        for label, given in zip(row.instruction_id_list, row.kwargs, strict=True)
        if not (claims_of_label(label.partition(":")[2], given) or {None}) <= read
    ]
    labels, kwargs = [label for label, _ in unread], [given for _, given in unread]
    return row.model_copy(update={"instruction_id_list": labels, "kwargs": kwargs})


def criteria_of(row):
    return tuple(map(users_criterion, filter(is_exact, other_demands(row.prompt))))


async def passes(model, row, text):
    rubric = Rubric(criteria=criteria_of(row), request=row.prompt)
    async with model.running() as run:
        verdicts = await judge(run, "judge", rubric, rubric.criteria, text, {})
    return all(verdict.status == "PASS" for verdict in verdicts)


async def main(args):
    if not args.prompts.exists():
        return print(f"Skipped: {args.prompts} is absent.")
    saved, shots = Saved(args.name, args.model), Saved("ifeval-one-shot", args.model)

    async def measure(row):
        model = Bare(args.model)
        text = (await shots.once(row.key, one_shot, model, row))["text"]
        return follows(row, text), await saved.once(row.key, passes, model, row, text)

    rows = map(with_unread_rules, usable_half(args.prompts, "tuning"))
    rows = [row for row in rows if row.kwargs and criteria_of(row)][: args.rows]
    measured = await each(measure, rows, args.at_once)
    for name, is_right in (("false passes", False), ("false fails", True)):
        wrong = [passed != right for right, passed in measured if right == is_right]
        print(f"{name}: {share(sum(wrong), len(wrong))}")
    return None


if __name__ == "__main__":
    asyncio.run(main(ifeval_options(__doc__, "exactness").parse_args()))
