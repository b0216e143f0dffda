"""Our judge beside a plain yes/no judge, on texts whose right verdicts are known. It resumes.

python benchmarks/judge.py --model MODEL [--half tuning|reporting] [--llmbar DATA/llmbar]
"""

import asyncio
import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import yaml
from measuring import Bare, Saved, finished, options, share

from context_agent import ContextAgent, ContextProgram, Criterion
from context_agent._support.prompt_parts import framed, paragraphs
from context_agent.bootstrap.guards import FACTS_SUPPORTED, KEEPS_MEANING

FOLLOWS = Criterion(
    name="follows_request",
    pass_when="It does exactly what the request asks, and is correct",
    fail_when="It ignores or misreads a part of the request, or has an error",
    must="be",
)
LONGEST_PAIR = 1500
"""Characters. Longer pairs take a small model too long."""


@dataclass
class Case:
    request: str
    text: str
    criteria: list[Criterion]
    fails: list[str]
    material: str = ""
    original: str = ""


def own_cases(half):
    for case in yaml.safe_load(Path(__file__).with_name("judge_cases.yaml").read_bytes())[half]:
        criteria = [
            Criterion(name=name, **dict(zip(("pass_when", "fail_when", "must"), of, strict=False)))
            for name, of in case.pop("criteria").items()
        ]
        criteria += [FACTS_SUPPORTED] * ("material" in case) + [KEEPS_MEANING] * (
            "original" in case
        )
        for text, fails in case.pop("texts").items():
            yield Case(text=text, criteria=criteria, fails=fails, **case)


def llmbar_cases(folder, half, count):
    """A hash of its request puts each pair in a half, and orders the pairs."""
    pairs = [pair for path in folder.glob("*.json") for pair in json.loads(path.read_bytes())]
    by_hash = {sha256(pair["input"].encode()).digest(): pair for pair in pairs}
    chosen = [
        pair
        for digest, pair in sorted(by_hash.items())
        if digest[-1] % 2 == (half == "reporting")
        and len(pair["input"] + pair["output_1"] + pair["output_2"]) <= LONGEST_PAIR
    ]
    for pair in chosen[:count]:
        for n in (1, 2):
            fails = [] if pair["label"] == n else [FOLLOWS.name]
            yield Case(pair["input"], pair[f"output_{n}"], [FOLLOWS], fails)


async def ours(agent, case):
    program = ContextProgram(
        name="judge",
        request=case.request,
        criteria=case.criteria,
        input_role="material" if case.material else "draft",
        max_cycles=0,
    )
    reference = case.material or case.original or None
    result = finished(await agent.run_program(program, reference, start_from=case.text))
    return {verdict.criterion: [verdict.status, verdict.reason] for verdict in result.verdicts}


async def plain(model, case):
    parts = ("request", "original", "material", "text")
    shown = paragraphs(*(framed(part, getattr(case, part)) for part in parts))
    verdicts = {}
    for criterion in case.criteria:
        passes = await model.says_yes(
            f"{shown}\n\nIs this true of the text? {criterion.pass_when}."
        )
        verdicts[criterion.name] = ["PASS" if passes else "FAIL", ""]
    return verdicts


async def main(args):
    cases = list(
        llmbar_cases(args.llmbar, args.half, args.pairs) if args.llmbar else own_cases(args.half)
    )
    if not cases:
        return print(f"Skipped: {args.llmbar} is absent.")
    saved = Saved(args.name, args.model, "llmbar" if args.llmbar else "own", args.half)
    for arm, model in ((ours, ContextAgent(args.model)), (plain, Bare(args.model))):
        good, bad = [], []
        for number, case in enumerate(cases):
            verdicts = await saved.once(f"{arm.__name__} {number}", arm, model, case)
            for name, (status, reason) in verdicts.items():
                (bad if name in case.fails else good).append(status == "PASS")
                if args.failures and (status == "PASS") == (name in case.fails):
                    print(f"  {name} {status} on {case.text[:50]!r}: {reason}", flush=True)
        balanced = (sum(good) / len(good) + 1 - sum(bad) / len(bad)) / 2
        print(f"{arm.__name__}: balanced accuracy {balanced:.1%}")
        print(f"  false passes: {share(sum(bad), len(bad))}")
        print(f"  false fails: {share(good.count(False), len(good))}", flush=True)
    return None


if __name__ == "__main__":
    parser = options(__doc__, "judge")
    parser.add_argument("--llmbar", type=Path, help="its folder, in place of our own cases")
    parser.add_argument("--pairs", type=int, default=25)
    parser.add_argument("--failures", action="store_true", help="list the wrong verdicts")
    asyncio.run(main(parser.parse_args()))
