"""Twelve realistic jobs through the command, each compared blind with one shot at the same request.

python benchmarks/one_shot.py path/to/data --model MODEL [--command path/to/another/context-agent]

`--command` measures another installation, such as an earlier release, against the same one shots.
"""

import asyncio
import json
import re
from collections import Counter
from pathlib import Path

import yaml
from measuring import Bare, Saved, command, each, options, saved_as

from context_agent import read_source
from context_agent._support.prompt_parts import framed, paragraphs

ROOT = Path(__file__).parents[1]
COMPARE = """\
Someone made this request, and got two answers. Which would an expert in the field rather use as \
it stands? Weigh correctness, faithfulness to the request and to what came with it, and \
usefulness. Length is no merit. Give your reasons briefly, and end with a line that says \
"Better: 1", "Better: 2" or "Better: neither"."""


def located(name, data):
    return data / name.removeprefix("data:") if name.startswith("data:") else ROOT / name


async def asked(job, data):
    """The request with all that the loop is given, as someone would paste it into a chat."""
    names = [job[key] for key in ("input", "source", "skill", "rows") if key in job]
    attached = [(await read_source(str(located(name, data)))).text for name in names]
    alone = "Answer with the finished result alone."
    return paragraphs(job["request"], *attached, job.get("text", ""), alone)


async def looped(args, name, job):
    folder = saved_as(args.name, name)
    flags = "--model", args.model, "--json", "--verbose"
    if "rows" in job:
        rows = located(job["rows"], args.data)
        words = "playbook", "train", rows, "--batch-size", 4
    elif "skill" in job:
        words = "improve-skill", "--target", located(job["skill"], args.data)
    else:
        given = [
            (f"--{key}", located(job[key], args.data)) for key in job.keys() & {"input", "source"}
        ]
        words = job["request"], *(given[0] if given else ()), *(("--input", "-") * ("text" in job))
    result = json.loads(
        await command(args.command, folder, *words, *flags, stdin=job.get("text", ""))
    )
    if "rows" in job:
        result["best_output"] = await command(
            args.command, folder, "playbook", "export", "--format", "text"
        )
    return {
        "text": result["best_output"],
        "calls": result["usage"]["calls"],
        "stopped": result["stop_reason"],
    }


def unfenced(text):
    """The loop takes a file out of its fence. Left in, a fence would tell the two sides apart."""
    whole = re.fullmatch(r"```\w*\n((?:(?!\n```).)*)\n```", text.strip(), re.DOTALL)
    return whole[1] if whole else text


async def compared(bare, request, ours, theirs):
    """Each order's vote. A win or a loss needs more votes than the other side has."""

    async def vote(first, second, names):
        answers = framed("answer-1", unfenced(first)), framed("answer-2", unfenced(second))
        said = await bare.ask(
            paragraphs(framed("request", request), *answers), 1000, "evaluator", COMPARE
        )
        return names[re.findall(r"Better:\W*(1|2|neither)", said)[-1]]

    return await asyncio.gather(
        vote(ours, theirs, {"1": "loop", "2": "one shot", "neither": "neither"}),
        vote(theirs, ours, {"1": "one shot", "2": "loop", "neither": "neither"}),
    )


async def main(args):
    if not args.data.exists():
        print(f"Skipped: {args.data} is absent.")
        return
    jobs = yaml.safe_load(Path(__file__).with_name("one_shot_jobs.yaml").read_text("utf-8"))
    bare, shots, saved = (
        Bare(args.model),
        Saved("one shots", args.model),
        Saved(args.name, args.model),
    )

    async def measure(name):
        request = await asked(jobs[name], args.data)
        shot, run = await asyncio.gather(
            shots.once(name, bare.ask, request, 8000),
            saved.once(name, looped, args, name, jobs[name]),
        )
        votes = await saved.once(f"{name}, compared", compared, bare, request, run["text"], shot)
        lead = votes.count("loop") - votes.count("one shot")
        outcome = "win" if lead > 0 else "loss" if lead else "tie"
        print(f"{name}: {outcome} {votes}, {run['calls']} calls, {run['stopped']}", flush=True)
        return outcome, run["calls"]

    outcomes, calls = zip(*await each(measure, args.only or jobs, len(jobs)), strict=True)
    print(dict(Counter(outcomes)), f"in {sum(calls)} calls")


if __name__ == "__main__":
    parser = options(__doc__, "one-shot", halves=False)
    parser.add_argument("data", type=Path, help="has fhir/, improve/ and skills/")
    parser.add_argument("--command", default="context-agent")
    parser.add_argument("--only", nargs="+", help="these jobs")
    asyncio.run(main(parser.parse_args()))
