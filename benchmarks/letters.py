"""Check letters against FHIR records, with planted changes and omissions, through the command.

python benchmarks/letters.py path/to/fhir --model MODEL [--command path/to/another/context-agent]
"""

import asyncio
import json
import re
from pathlib import Path

import yaml
from measuring import Saved, command, each, options, saved_as, share

FACTS = "Its facts about the patient agree with the record"
"""For a release that adds no criterion on facts. Only claims count where there are any."""


async def checked(args, record, criteria, name, letter):
    words = [word for criterion in (*criteria, FACTS) for word in ("--criterion", criterion)]
    given = "--input", "-", "--source", args.data / f"{record}.json", "--model", args.model
    folder = saved_as(args.name, name)
    said = await command(
        args.command, folder, "--eval-only", "--json", *given, *words, stdin=letter
    )
    return json.loads(said)["verdicts"]


def alarms(verdicts):
    """Each fault that was reported: the words of the letter, and what was said of them."""
    if claims := [claim for verdict in verdicts for claim in verdict.get("claims", ())]:
        failing = (c for c in claims if c["status"] not in ("supported", "exempt"))
        return [(claim["place"], claim["statement"]) for claim in failing]
    return [(v["quote"], v["reason"]) for v in verdicts if v["status"] != "PASS"]


def points_at(alarm, fault, letter):
    place, said = alarm
    if "names" in fault:
        return bool(re.search(fault["names"], said, re.IGNORECASE))
    if not place or place not in letter:
        return False
    start, planted = letter.index(place), letter.index(fault["now"])
    return start < planted + len(fault["now"]) and planted < start + len(place)


async def main(args):
    if not args.data.exists():
        print(f"Skipped: {args.data} is absent.")
        return
    cases = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    saved = Saved(args.name, args.model)

    async def measure(version):
        record, number, faults = version
        name, case = f"{record} {number}", cases[record]
        letter = case["letter"]
        for fault in faults:
            assert letter.count(fault["was"]) == 1, fault
            letter = letter.replace(fault["was"], fault.get("now", ""))
        verdicts = await saved.once(name, checked, args, record, case["criteria"], name, letter)
        raised = alarms(verdicts)
        missed = [f for f in faults if not any(points_at(a, f, letter) for a in raised)]
        false = [a for a in raised if not any(points_at(a, f, letter) for f in faults)]
        passed = all(verdict["status"] == "PASS" for verdict in verdicts)
        print(f"{name}: passed {passed}, missed {missed}, other alarms {false}", flush=True)
        return len(faults), len(missed), len(false), passed == (not faults)

    versions = [
        (record, number, faults)
        for record, case in cases.items()
        for number, faults in enumerate([[], *case["versions"]])
    ]
    planted, missed, false, right = map(sum, zip(*await each(measure, versions, 9), strict=True))
    print(f"found at its place: {share(planted - missed, planted)}; other alarms: {false}")
    print(f"letters with the right outcome: {right} of {len(versions)}")


if __name__ == "__main__":
    parser = options(__doc__, "letters", halves=False)
    parser.add_argument("data", type=Path, help="has the three records")
    parser.add_argument("--command", default="context-agent")
    asyncio.run(main(parser.parse_args()))
