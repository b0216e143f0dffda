"""IFBench: exact demands that no list of built-in checks foresees. Both measures resume.

python benchmarks/ifbench.py checks DATA/ifbench --model LARGE [--rows 60]
python benchmarks/ifbench.py loop DATA/ifbench --model LARGE --writer SMALL --checker PYTHON

`checks` bootstraps a program for each prompt, and compares its checks with the official verdict on
the prompt's sample answer. `loop` has the writer run those programs, beside its own one shot.
`--command` measures another installation; give it a `--name` of its own. `--checker` is the Python
of the official checker's environment: docs/benchmarks.md says how to make it.
"""

import asyncio
import json
import subprocess
from hashlib import sha256
from pathlib import Path

from ifeval_rows import ANSWER_TOKENS, half_of
from measuring import Bare, Saved, command, each, options, saved_as, share

from context_agent import ContextProgram
from context_agent.checks import CheckError, WrittenCheck
from context_agent.constraints import read_rules

WRITING_AT_ONCE = 4
"""The slots of a llama.cpp server."""


def read_half(folder, half):
    """In the order of a hash, since the file is sorted by the kind of demand."""
    rows = map(json.loads, (folder / "prompts.jsonl").read_bytes().splitlines())
    rows = [row for row in rows if half_of(row["key"]) == half]
    return sorted(rows, key=lambda row: sha256(row["key"].encode()).digest()[1:])


async def programs(args, rows):
    """The program for each row, as its file has it."""
    saved = Saved(args.name, "programs", args.model)

    async def bootstrapped(row):
        folder = saved_as(args.name, args.model, row["key"])
        flags = "--dry-run", "--json", "--model", args.model
        # The space keeps a prompt that begins with a dash from being read as a flag.
        return json.loads(await command(args.command, folder, f" {row['prompt']}", *flags))

    return await each(lambda row: saved.once(row["key"], bootstrapped, row), rows, args.at_once)


async def verdict(checks, text):
    """Whether the text passes them all, or `None` if one cannot decide."""
    try:
        return all([(await check.run(text, "")).passed for check in checks])
    except CheckError:
        return None


async def compare(arm, rows, checks_by_row, left_to_the_judge):
    """A row is covered if it has a check for each official rule, and leaves no demand unchecked.

    Checks are counted, not matched with the rules: a wrong one shows as a disagreement.
    """
    covered = [
        (row["key"], await verdict(checks, row["sample_answer"]), row["sample_follows"])
        for row, checks, left in zip(rows, checks_by_row, left_to_the_judge, strict=True)
        if len(checks) >= len(row["instruction_id_list"]) and not left
    ]
    print(f"{arm}:\n  prompts with a check: {share(sum(map(bool, checks_by_row)), len(rows))}")
    rules = [len(row["instruction_id_list"]) for row in rows]
    checked = sum(
        max(0, min(len(checks), count - left))
        for checks, count, left in zip(checks_by_row, rules, left_to_the_judge, strict=True)
    )
    print(f"  demands with a check: {share(checked, sum(rules))}")
    print(f"  prompts with a check for every demand: {share(len(covered), len(rows))}")
    agreed = sum(ours == official for _, ours, official in covered)
    print(f"  of those, agree with the official verdict: {share(agreed, len(covered))}")
    for fault, wrong in ("false passes", True), ("false fails", False), ("errors", None):
        print(f"  {fault}:", [key for key, ours, official in covered if official != ours is wrong])


async def measure_checks(args, rows):
    read = [[rule.check for rule in read_rules(row["prompt"])] for row in rows]
    await compare("the reader alone", rows, read, [0] * len(rows))
    criteria = [ContextProgram(**fields).criteria for fields in await programs(args, rows)]
    checks = [[c.check for c in listed if c.check] for listed in criteria]
    left = [sum(c.required and not c.check for c in listed) for listed in criteria]
    await compare("bootstrap", rows, checks, left)
    written = [isinstance(check, WrittenCheck) for listed in checks for check in listed]
    print(f"  {sum(written)} of its {len(written)} checks are written code")
    print(f"sample answers that follow: {sum(row['sample_follows'] for row in rows)}")


def official(args, answers):
    """The strict verdict on each (key, text), or `None` where the checker lacks its data."""
    script = Path(__file__).with_name("ifbench_checker.py")
    said = subprocess.check_output(
        [args.checker, "-B", script, args.data], input=json.dumps(answers), text=True
    )
    return json.loads(said)


async def looped(args, row, program):
    folder = saved_as(args.name, args.model, row["key"])
    folder.mkdir(exist_ok=True)
    if args.only_checks and (checked := [c for c in program["criteria"] if "check" in c]):
        program = program | {"criteria": checked}
    (path := folder / "program.json").write_text(json.dumps(program), "utf-8")
    flags = "--model", args.writer, "--json", "--verbose", *args.flags.split()
    result = json.loads(await command(args.command, folder, "--program", path, *flags))
    if result["stop_reason"] in ("fault", "interrupted"):
        raise SystemExit(result["error"])
    checked = [v["status"] for v in result["verdicts"] if v["basis"] == "checked"]
    return {
        "text": result["best_output"],
        "claimed": result["stop_reason"] == "passed",
        "checks_passed": set(checked) == {"PASS"},
        "calls": result["usage"]["calls"],
    }


async def measure_loop(args, rows):
    official(args, [])  # A checker that cannot start is found before the hours are spent.
    shots = Saved("ifbench one shot", args.writer)
    loops = Saved(args.name, args.model, args.writer, args.flags, "checks" * args.only_checks)
    arms = {"one shot": [], "the loop": []}
    bare = Bare(args.writer)

    async def answered(job):
        row, program = job
        key = row["key"]
        text = await shots.once(key, bare.ask, row["prompt"], ANSWER_TOKENS)
        pair = {"text": text, "calls": 1}, await loops.once(key, looped, args, row, program)
        verdicts = official(args, [(key, answer["text"]) for answer in pair])
        print(key, *row["instruction_id_list"], *verdicts, flush=True)
        return pair, verdicts

    jobs = zip(rows, await programs(args, rows), strict=True)
    for pair, verdicts in await each(answered, jobs, WRITING_AT_ONCE):
        if None in verdicts:
            print("  left out: the checker lacks the data for this row")
            continue
        for answers, answer, right in zip(arms.values(), pair, verdicts, strict=True):
            answers.append(answer | {"right": right})
    for arm, answers in arms.items():
        print(f"{arm}: {share(sum(answer['right'] for answer in answers), len(answers))}")
        for claim, words in ("claimed", "said to pass"), ("checks_passed", "that pass the checks"):
            claims = [answer["right"] for answer in answers if answer.get(claim)]
            print(f"  wrong, of those {words}: {share(claims.count(False), len(claims))}")
        print(f"  calls: {sum(answer['calls'] for answer in answers)}")


async def main(args):
    if not args.data.exists():
        print(f"Skipped: {args.data} is absent.")
        return
    measure, rows = {"checks": (measure_checks, 60), "loop": (measure_loop, 40)}[args.measure]
    await measure(args, read_half(args.data, args.half)[: args.rows or rows])


if __name__ == "__main__":
    parser = options(__doc__, "ifbench")
    parser.add_argument("measure", choices=["checks", "loop"])
    parser.add_argument("data", type=Path, help="has prompts.jsonl and the package ifbench/")
    parser.add_argument("--rows", type=int, help="by default 60 for checks, and 40 for the loop")
    parser.add_argument("--at-once", type=int, default=60, help="bootstraps")
    parser.add_argument("--command", default="context-agent")
    parser.add_argument("--writer", help="the model that writes and judges in the loop")
    parser.add_argument("--flags", default="", help="more for the loop, as --flags='--cycles 2'")
    parser.add_argument("--only-checks", action="store_true", help="skip the slow judged criteria")
    parser.add_argument("--checker", help="the Python that has the official checker's packages")
    arguments = parser.parse_args()
    if arguments.measure == "loop" and not (arguments.writer and arguments.checker):
        parser.error("loop needs --writer and --checker")
    asyncio.run(main(arguments))
