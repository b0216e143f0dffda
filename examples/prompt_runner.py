"""The runner that the worked examples share. By itself it runs any prompt:

    python examples/prompt_runner.py "Write a haiku about rain" [INPUT] [--model MODEL]

An example turns its input into a `Brief`. Bootstrap words the judged criteria from the prompt, and
the brief adds those that code decides. The result goes to standard output, and all else to
standard error. Exit 0: every criterion passes. 1: some fail. 2: bad usage or input. 3: could not
finish. 130: interrupted.
"""

import argparse
import asyncio
import csv
import json
import os
import sys
import uuid
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any, Literal, NoReturn

from pydantic import ValidationError

from context_agent import (
    ContextAgent,
    Criterion,
    InputError,
    ProgramResult,
    RunPaused,
    Source,
    Store,
    events,
    read_source,
)
from context_agent.checks import Finding

SAMPLES = Path(__file__).parent / "sample_inputs"
NOTICE = "DRAFT from a language model. {} must review it before any use."


@dataclass(frozen=True)
class Brief:
    prompt: str
    checks: Sequence[Criterion] = ()
    draft: Source | None = None
    """The text to improve, if there is one."""
    sources: Sequence[Source] = ()
    """What the writer and the judge rely on."""
    label: Callable[[str], str] = str
    """Marks the result, as by saying who must review it. No model has a say in this."""
    output_format: Literal["text", "code"] | None = "text"
    """`code` for a file with a syntax. With `None`, bootstrap chooses."""


def checked(
    name: str, wording: str, faults: Callable[[str], Iterable[str]], *, required: bool = True
) -> Criterion:
    """A criterion that passes when `faults` finds none. The writer is told those that it finds.

    `faults` raises `ValueError` for a text that it cannot read, which counts as far off.
    """

    def check(text: str) -> Finding:
        try:
            found = list(dict.fromkeys(faults(text)))
        except ValueError as error:
            return Finding(passed=False, reason=explained(error), distance=1000)
        reason = "; ".join(found[:10]) or "code found no fault"
        return Finding(passed=not found, reason=reason, distance=len(found))

    return Criterion(name=name, pass_when=wording, check={"python": check}, required=required)


def explained(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(" ".join(map(str, [*e["loc"], e["msg"]])) for e in error.errors()[:10])


def separator(table: str) -> str:
    return max("\t;,", key=lambda mark: sum(mark in line for line in table.splitlines()))


def rows(text: str) -> list[list[str]]:
    """A table with a heading, less any title, empty row or empty column. Raises `ValueError`."""
    try:
        reader = csv.reader(text.splitlines(), delimiter=separator(text))
        table = [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise ValueError(error) from None
    table = list(dropwhile(lambda row: sum(map(bool, row)) < 2, table))
    if len(table) < 2:
        raise ValueError("it needs a heading and a row, of two columns or more")
    for number, row in enumerate(table, 1):
        if len(row) != len(table[0]):
            raise ValueError(f"row {number} has {len(row)} cells, and the heading {len(table[0])}")
    return [list(row) for row in zip(*filter(any, zip(*table, strict=True)), strict=True)]


def draft_for(reviewer: str) -> Callable[[str], str]:
    """A label above a text."""
    return lambda text: f"{NOTICE.format(reviewer)}\n\n{text}"


def json_draft_for(
    reviewer: str, insert: Callable[[dict[str, Any], str], object]
) -> Callable[[str], str]:
    """A label that `insert` puts where the format allows one, so that the JSON stays valid."""

    def label(text: str) -> str:
        try:
            value = dict(json.loads(text))
        except (ValueError, TypeError):
            return draft_for(reviewer)(text)
        return json.dumps(insert(value, NOTICE.format(reviewer)), indent=2, ensure_ascii=False)

    return label


def main(brief: Callable[[Source], Brief], sample: str, description: str) -> NoReturn:
    parser = parser_for(description)
    parser.add_argument("input", nargs="?", default=str(SAMPLES / sample), help=f"({sample})")
    flags = parser.parse_args()

    async def work() -> int:
        return await run(brief(await read_source(flags.input)), flags)

    exit_with(work())


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", help="by default CONTEXT_AGENT_MODEL, or it follows your keys")
    parser.add_argument("--cycles", type=positive, default=3, help="the most cycles (3)")
    parser.add_argument("--candidates", type=positive, help="texts in each cycle")
    return parser


def positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 100")
    return int(text)


def agent_for(flags: argparse.Namespace, store: Store | None) -> ContextAgent:
    base_url = os.environ.get("CONTEXT_AGENT_BASE_URL") or None
    return ContextAgent(flags.model, base_url=base_url, store=store)


async def run(brief: Brief, flags: argparse.Namespace) -> int:
    place = os.environ.get("CONTEXT_AGENT_STORE")
    agent = agent_for(flags, Store(place) if place else None)
    text, name = (brief.draft.text, brief.draft.name) if brief.draft else (None, "")
    options = {"input_name": name, "run_id": uuid.uuid4().hex[:12], "on_event": show}

    program = await agent.bootstrap(
        brief.prompt, text, input_role="draft", sources=brief.sources, **options
    )
    program = program.with_criteria(brief.checks).replace(
        max_cycles=flags.cycles,
        candidates=flags.candidates,
        output_format=brief.output_format or program.output_format,
    )
    result = await agent.run_program(program, text, **options)

    if result.best_output:
        print(brief.label(result.best_output).rstrip())
    return conclude(result)


def show(event: events.Event) -> None:
    match event:
        case events.Working(activity=message) | events.Notice(message=message):
            say(message)
        case events.Loading(message=message, done=None | 0):
            say(message)
        case events.Planned(criteria=criteria):
            say("Criteria:", *(f"  {c.name} ({c.basis}): {c.wording}" for c in criteria))
        case events.CycleEnded(result=cycle) if cycle.candidates:
            say(f"Cycle {cycle.cycle}: the best text passes {cycle.best_score}")
            for number, candidate in enumerate(cycle.candidates, 1):
                faults = [f"{v.criterion}: {v.reason}" for v in candidate.faults]
                say(*(f"  text {number}: {f}" for f in [candidate.defect, *faults] if f))


def conclude(result: ProgramResult) -> int:
    """Show the verdicts, and return the exit code."""
    for verdict in result.verdicts:
        say(f"{verdict.status:5} {verdict.criterion} ({verdict.basis}): {verdict.reason}")
        if verdict.quote:
            say(f"      {verdict.quote!r}")
    say(*result.notes, "The draft is returned as it came in." * result.unchanged)
    say(f"{result.best_score}/{result.max_score}, {result.stop_reason}; {result.usage}")
    if result.stop_reason == "interrupted":
        return 130
    if result.error or not result.verdicts or any(v.status == "ERROR" for v in result.verdicts):
        say(f"Error: {result.error or 'No text got a verdict on every criterion.'}")
        return 3
    return 0 if result.passed else 1


def exit_with(work: Coroutine[None, None, int]) -> NoReturn:
    try:
        sys.exit(asyncio.run(work))
    except (InputError, RunPaused) as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 3)
    except KeyboardInterrupt:
        sys.exit(130)


def say(*lines: str) -> None:
    for line in filter(None, lines):
        print(line, file=sys.stderr)


async def _run_prompt(flags: argparse.Namespace) -> int:
    sources = [await read_source(flags.input)] if flags.input else []
    return await run(Brief(flags.prompt, sources=sources, output_format=None), flags)


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("prompt")
    parser.add_argument("input", nargs="?", help="a file, URL or fhir:QUERY to rely on")
    exit_with(_run_prompt(parser.parse_args()))
