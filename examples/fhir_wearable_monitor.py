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
from collections.abc import Iterator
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
    explained,
    parser_for,
    say,
    show,
)
from pydantic import (
    AliasChoices,
    AliasPath,
    AwareDatetime,
    BaseModel,
    Field,
    FiniteFloat,
    TypeAdapter,
)

from context_agent import ContextProgram, Criterion, FhirClient, InputError, RunPaused, Store

HEART_RATE = "8867-4"
LOW, HIGH = 40, 131
"""A pulse at or past these scores highest in the National Early Warning Score 2."""
MOST_IN_A_WINDOW = 60
FIRST_LOOK_BACK = timedelta(days=1)
OVERLAP = timedelta(hours=1)
"""A server may show a reading some time after it stamped it, so each search goes back this far."""
TIME = AliasChoices("effectiveDateTime", "effectiveInstant", AliasPath("effectivePeriod", "start"))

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


def at(*path: str, default: object = None) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class Reading(BaseModel, frozen=True, validate_by_name=True):
    """What matters of a FHIR Observation. A corrected one is a new reading."""

    id: str
    status: str
    patient: str | None = at("subject", "reference")
    stamp: AwareDatetime = at("meta", "lastUpdated", default=datetime.fromtimestamp(0, UTC))
    """When the server got it, by the server's clock."""
    time: str = Field("undated", validation_alias=TIME)
    value: FiniteFloat | None = at("valueQuantity", "value")

    @property
    def rate(self) -> float | None:
        return None if self.status in ("entered-in-error", "cancelled") else self.value

    @property
    def is_flagged(self) -> bool:
        return self.rate is not None and not LOW < self.rate < HIGH

    def __str__(self) -> str:
        rate = "no value" if self.rate is None else f"{self.rate:g} beats/min"
        return (
            f"{self.time}: {rate}{', OUT OF RANGE' * self.is_flagged} ({self.status}) [{self.id}]"
        )


WINDOW = TypeAdapter(list[Reading])


def omissions(window: list[Reading], note: str) -> list[str]:
    rates = sorted(reading.rate for reading in window if reading.is_flagged)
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
        self.folder, self.seen = folder, set[Reading]()
        about = folder / "feed.json"
        begun = json.loads(about.read_bytes()) if about.exists() else {}
        if begun.get("feed") != feed:
            if self.saved():
                raise InputError(f"{folder} has the notes on another feed. Give another --folder.")
            since = datetime.now(UTC) - FIRST_LOOK_BACK
            save(about, json.dumps(begun := {"version": 1, "feed": feed, "since": str(since)}))
        self.newest = datetime.fromisoformat(begun["since"])
        for path in self.saved():
            self._remember(window_in(path))

    def saved(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*.json") if path.stem.isdecimal())

    def pending(self) -> list[Path]:
        return [path for path in self.saved() if not path.with_suffix(".md").exists()]

    def take_in(self, readings: list[Reading]) -> None:
        # In order of arrival, so that a crash between two windows leaves the rest to be found.
        new = sorted(set(readings) - self.seen, key=lambda reading: (reading.stamp, reading.time))
        number = max((int(path.stem) for path in self.saved()), default=0)
        while window := new[:MOST_IN_A_WINDOW]:
            say(*(str(r) for r in window if r.is_flagged))  # These do not wait for a model.
            number += 1
            save(self.folder / f"{number:06}.json", WINDOW.dump_json(window).decode())
            self._remember(window)
            del new[:MOST_IN_A_WINDOW]

    def _remember(self, window: list[Reading]) -> None:
        self.seen.update(window)
        self.newest = max(self.newest, *(reading.stamp.astimezone(UTC) for reading in window))


def window_in(path: Path) -> list[Reading]:
    return WINDOW.validate_json(path.read_bytes())


async def fetch(feed: str, since: datetime) -> list[Reading]:
    try:
        if patient := re.fullmatch(r"fhir:Patient/([\w.-]+)", feed):
            found = await FhirClient.from_environment().search(
                f"Observation?patient=Patient/{patient[1]}&code=http://loinc.org|{HEART_RATE}"
                f"&_lastUpdated=ge{since:%Y-%m-%dT%H:%M:%SZ}&_sort=_lastUpdated&_count=200"
            )
        else:
            found = list(resources_in(await asyncio.to_thread(Path(feed).read_bytes)))
        readings = WINDOW.validate_python(list(filter(is_heart_rate, found)))
    except InputError:
        raise
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read Observations from {feed}: {explained(error)}") from None
    if len({reading.patient for reading in readings}) > 1:
        raise InputError(f"{feed} gave the readings of more than one patient.")
    return readings


def resources_in(ndjson: bytes) -> Iterator[Any]:
    text = ndjson.decode(json.detect_encoding(ndjson), "replace")
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if line.strip():
                yield json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not a whole JSON object ({error.msg})") from None


def is_heart_rate(resource: dict[str, Any]) -> bool:
    return any(c.get("code") == HEART_RATE for c in resource.get("code", {}).get("coding", ()))


class Writer:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.agent = agent_for(flags, Store(flags.folder / "runs.db"))
        self.program = PROGRAM.replace(max_cycles=flags.cycles, candidates=flags.candidates)

    async def write_note(self, path: Path) -> int:
        window = window_in(path)
        readings = "\n".join(sorted(map(str, window)))
        wording = "It gives the most extreme of any rates that are OUT OF RANGE"
        check = checked("gives_extremes", wording, partial(omissions, window))
        program = self.program.with_criteria([check])
        # The same window has the same id, so a restart repeats no finished call.
        identity = path.stem + readings + program.model_dump_json()
        run_id = hashlib.sha256(identity.encode()).hexdigest()[:12]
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
