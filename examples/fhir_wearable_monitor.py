"""Watch a patient's heart rate, and write a note on each window of new readings.

    python examples/fhir_wearable_monitor.py --once
    python examples/fhir_wearable_monitor.py fhir:Patient/ID --folder notes --every 900

A window is what has arrived since the last one, whenever it was measured, so a watch that syncs
late loses nothing. The folder is the memory: a window is saved as N.json before any model sees it,
and is done when N.md exists. This is not a medical device, and it alerts nobody.
"""

import argparse
import asyncio
import hashlib
import json
import os
import re
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from prompt_runner import (
    SAMPLES,
    agent_for,
    checked,
    conclude,
    draft_for,
    exit_with,
    parser_for,
    say,
    show,
)

from context_agent import ContextProgram, Criterion, FhirClient, InputError, RunPaused, Store

Reading = dict[str, Any]
"""A FHIR Observation."""

HEART_RATE = "8867-4"
LOW, HIGH = 40, 131
"""A pulse at or past these scores highest in the National Early Warning Score 2."""
MOST_IN_A_WINDOW = 60
FIRST_LOOK_BACK = timedelta(days=1)
OVERLAP = timedelta(hours=1)
"""A server may show a reading some time after it stamped it, so each search goes back this far."""

PROGRAM = ContextProgram(
    name="heart-rate-note",
    request="Write a short note for a nurse on these heart-rate readings from a wearable.",
    input_role="material",
    criteria=[
        Criterion(name="short", check={"max_words": 120}),
        Criterion(name="no_diagnosis", pass_when="It gives no diagnosis or treatment", must="lack"),
        Criterion(
            name="facts_supported",
            pass_when="Every time and rate in it comes from the readings",
            must="be",
            against="sources",
            required=True,
        ),
    ],
)
label = draft_for("This is not medical advice. A qualified clinician")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def stamp(reading: Reading) -> datetime:
    """When the server got it, by the server's clock."""
    stamped = reading.get("meta", {}).get("lastUpdated", "1970-01-01T00:00:00Z")
    return datetime.fromisoformat(stamped).astimezone(UTC)


def rate(reading: Reading) -> float | None:
    value = reading.get("valueQuantity", {}).get("value")
    is_void = reading.get("status") in ("entered-in-error", "cancelled")
    return None if is_void or not isinstance(value, int | float) else value


def is_flagged(reading: Reading) -> bool:
    return (value := rate(reading)) is not None and not LOW < value < HIGH


def line(reading: Reading) -> str:
    when = reading.get("effectiveDateTime") or reading.get("effectiveInstant")
    when = when or reading.get("effectivePeriod", {}).get("start", "undated")
    value = "no value" if rate(reading) is None else f"{rate(reading):g} beats/min"
    flag = ", OUT OF RANGE" * is_flagged(reading)
    return f"{when}: {value}{flag} ({reading.get('status')}) [{reading.get('id')}]"


def omissions(flagged: list[Reading], note: str) -> list[str]:
    rates = sorted(map(rate, flagged))
    extremes = [r for r in rates[:1] if r <= LOW] + [r for r in rates[-1:] if r >= HIGH]
    return [f"give the rate {r:g}" for r in extremes if not re.search(rf"\b{r:g}\b", note)]


def save(path: Path, text: str) -> None:
    """Whole or not at all."""
    with (part := path.with_suffix(".part")).open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    part.replace(path)


class Windows:
    """The readings that have been taken in, in files."""

    def __init__(self, folder: Path, feed: str) -> None:
        self.folder, self.seen = folder, set()
        if not (about := folder / "feed.json").exists():
            since = datetime.now(UTC) - FIRST_LOOK_BACK
            save(about, json.dumps({"version": 1, "feed": feed, "since": since.isoformat()}))
        begun = json.loads(about.read_bytes())
        if begun["feed"] != feed:
            raise InputError(f"{folder} has the notes on {begun['feed']}. Give another --folder.")
        self.newest = datetime.fromisoformat(begun["since"])
        for path in self.saved():
            self._remember(json.loads(path.read_bytes()))

    def saved(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"))

    def pending(self) -> list[Path]:
        return [path for path in self.saved() if not path.with_suffix(".md").exists()]

    def take_in(self, readings: list[Reading]) -> None:
        # In order of arrival, so that a crash between two windows leaves the rest to be found.
        new = sorted(
            {key: r for r in readings if (key := digest(r)) not in self.seen}.values(), key=stamp
        )
        number = max((int(path.stem) for path in self.saved()), default=0)
        while window := new[:MOST_IN_A_WINDOW]:
            say(*map(line, filter(is_flagged, window)))  # These do not wait for a model.
            number += 1
            save(self.folder / f"{number:06}.json", json.dumps(window))
            self._remember(window)
            del new[:MOST_IN_A_WINDOW]

    def _remember(self, window: list[Reading]) -> None:
        self.seen.update(map(digest, window))
        self.newest = max(self.newest, *map(stamp, window))


async def fetch(feed: str, since: datetime) -> list[Reading]:
    if patient := re.fullmatch(r"fhir:Patient/([\w.-]+)", feed):
        found = await FhirClient.from_environment().search(
            f"Observation?patient=Patient/{patient[1]}&code=http://loinc.org|{HEART_RATE}"
            f"&_lastUpdated=ge{since:%Y-%m-%dT%H:%M:%SZ}&_sort=_lastUpdated&_count=200"
        )
    else:
        found = await asyncio.to_thread(read_lines, Path(feed))
    readings = [each for each in found if is_heart_rate(each)]
    if len({reading.get("subject", {}).get("reference") for reading in readings}) > 1:
        raise InputError(f"{feed} gave the readings of more than one patient.")
    return readings


def read_lines(path: Path) -> list[Reading]:
    try:
        data = path.read_bytes()
        lines = data.decode(json.detect_encoding(data)).splitlines()
        return [dict(json.loads(each)) for each in lines if each.strip()]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Give fhir:Patient/ID, or a file with an Observation on each line. {path}: {error}"
        ) from None


def is_heart_rate(resource: Reading) -> bool:
    return any(c.get("code") == HEART_RATE for c in resource.get("code", {}).get("coding", ()))


class Writer:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.agent = agent_for(flags, Store(flags.folder / "runs.db"))
        self.program = PROGRAM.replace(max_cycles=flags.cycles, candidates=flags.candidates)

    async def write_note(self, path: Path) -> int:
        window = json.loads(await asyncio.to_thread(path.read_bytes))
        readings = "\n".join(sorted(map(line, window)))
        flagged = list(filter(is_flagged, window))
        wording = "It gives the most extreme of any rates that are OUT OF RANGE"
        check = checked("gives_extremes", wording, partial(omissions, flagged))
        program = self.program.with_criteria([check])
        # The same window has the same id, so a restart repeats no finished call.
        run_id = digest([path.stem, readings, program.model_dump_json()])
        result = await self.agent.run_program(program, readings, run_id=run_id, on_event=show)
        code = conclude(result)
        if not result.error:
            failed = ", ".join(v.criterion for v in result.verdicts if v.status != "PASS")
            parts = [result.best_output or "The model wrote no note."]
            parts += [f"Not passed: {failed}"] * bool(failed)
            note = label("\n\n".join([*parts, f"Readings:\n{readings}\n"]))
            save(path.with_suffix(".md"), note)
            print(note, flush=True)
        return code


async def watch(flags: argparse.Namespace) -> int:
    windows, writer = Windows(flags.folder, flags.feed), Writer(flags)
    while True:
        codes = [0]
        try:
            windows.take_in(await fetch(flags.feed, windows.newest - OVERLAP))
        except RunPaused as fault:  # The server may be back by the next poll.
            say(f"Error: {fault}")
            codes.append(3)
        codes += [await writer.write_note(path) for path in windows.pending()]
        if flags.once:
            return max(codes)
        await asyncio.sleep(flags.every)


async def watch_alone(flags: argparse.Namespace) -> int:
    try:
        flags.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(flags.folder / "lock", blocking=False):
            return await watch(flags)
    except Timeout:
        raise InputError(f"Another monitor is using {flags.folder}.") from None
    except OSError as error:
        raise RunPaused(f"Cannot keep the notes in {flags.folder}: {error}") from None


if __name__ == "__main__":
    parser = parser_for(__doc__)
    sample = str((SAMPLES / "heart-rate.ndjson").resolve())
    parser.add_argument("feed", nargs="?", default=sample, help="fhir:Patient/ID, or NDJSON file")
    parser.add_argument("--folder", type=Path, default="wearable-notes", help="(wearable-notes)")
    parser.add_argument("--every", type=float, default=900, help="seconds between polls (900)")
    parser.add_argument("--once", action="store_true", help="poll once, and stop")
    exit_with(watch_alone(parser.parse_args()))
