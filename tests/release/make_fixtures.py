"""Write fixtures/ with the code of the first release, commit 6d8fd81.

    PYTHONPATH=tests PATH_TO_THAT_CHECKOUT/.venv/bin/python tests/release/make_fixtures.py

Run it only to pin more of that release, and never to make a failing test pass. It imports the
release's internal modules, so it does not run on later code.
"""

import asyncio
import hashlib
import io
import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from context_agent.settings import Settings
from context_agent.task import Input
from context_agent.ui.desk import Wish
from context_agent.ui.office import Office
from release import scenario, surface
from release.snapshot import FILES, FIXTURES, FOLDER, SERVER
from scripted import Server

import context_agent
from context_agent import Store, load_program
from context_agent.cli import main
from context_agent.ui.settings import PageSettings

STORE = "store/runs.db"
DOCS = Path(context_agent.__file__).parents[2] / "docs"
# The docs promise none of these, though they use some of the words for other things.
INTERNAL = re.compile(r"Program\.start\b|FhirClient\.record\b|field shelf\b")


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    sys.argv = ["context-agent", *map(str, arguments)]
    with redirect_stdout(out), redirect_stderr(err), suppress(SystemExit):
        main()
    is_meant_to_stop = "--max-calls" in arguments or "missing.txt" in arguments
    assert is_meant_to_stop or "Error:" not in err.getvalue(), err.getvalue()
    printed = out.getvalue()
    return SimpleNamespace(json=json.loads(printed) if "--json" in arguments else None)


async def on_the_page(max_calls=None):
    """Propose criteria as the page does, and with a budget start the run too."""
    desk = Office.of(Settings.of(max_calls=max_calls), PageSettings.of(), None).desk(None)
    given = Input(text="Our shop is open.", name="note.txt")
    run_id = desk.propose(Wish(request="Improve our fruit note", model="scripted", given=given))
    await asyncio.gather(*desk._tasks.values())
    if max_calls:
        await desk.start(run_id)
        await asyncio.gather(*desk._tasks.values())
    assert not desk.problems


def fill_store(server):
    """Returns each job's id, and the calls that it has finished."""
    starts = {
        "finished": lambda: cli(scenario.REQUEST, "--source", "draft.txt"),
        "trained": lambda: cli("playbook", "train", "codes.csv", "--playbook", "shop"),
        **{
            name: lambda calls=calls, words=words: cli(*words, "--max-calls", calls)
            for name, (calls, words) in scenario.PAUSED.items()
        },
        "page_prepared": lambda: asyncio.run(on_the_page()),
        "page_paused": lambda: asyncio.run(on_the_page(max_calls=4)),
        "python": lambda: scenario.run_from_python(server, 4),
    }
    jobs = {}
    for name, start in starts.items():
        server.calls.clear()
        start()
        [run_id] = {run.run_id for run in Store(STORE).runs()} - {j["id"] for j in jobs.values()}
        jobs[name] = {"id": run_id, "calls_made": list(map(scenario.purpose, server.calls))}
    cli("playbook", "rollback", 3, "--playbook", "shop")
    cli("playbook", "rollout", "codes.csv", "--playbook", "shop")
    return jobs


def read_store(jobs):
    asked = ["runs list", "playbook list", "playbook show --playbook shop --revision 4"]
    asked += [f"playbook {v} --playbook {n}" for v in ("show", "history") for n in ("shop", "half")]
    for job in jobs.values():
        job["shown"] = cli("runs", "show", job["id"], "--json").json
    return {command: cli(*command.split(), "--json").json for command in asked}


def finish_jobs(server, jobs):
    for name, job in jobs.items():
        if name in ("finished", "trained"):
            continue
        assert job["shown"]["stop_reason"] in ("budget", "unfinished"), name
        server.calls.clear()
        if name == "python":
            scenario.run_from_python(server, 100)
        else:
            cli("runs", "resume", job["id"], "--max-calls", 100)
        job["calls_left"] = list(map(scenario.purpose, server.calls))
        ended = cli("runs", "show", job["id"], "--json").json
        kept = ("stop_reason", "best_output", "best_score", "total", "passed", "failed")
        job["ended"] = {field: ended[field] for field in kept if field in ended}
        if name == "audit":  # Its text is our own wording, which may change.
            del job["ended"]["best_output"]


def is_promised(fact):
    """Of methods and properties, the release promises those that its docs name."""
    member = re.match(r"[A-Z]\w+\.(\w+?)(?:_sync)?(?::|$)", fact)
    docs = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    named = not member or re.search(rf"[`.]{member[1]}(?:_sync)?[`(.)]", docs)
    return named and not INTERNAL.search(fact)


def write(name, content):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    (FIXTURES / name).parent.mkdir(parents=True, exist_ok=True)
    (FIXTURES / name).write_text(text + "\n", "utf-8")


def pin_store(folder, server):
    hashed, sha256 = {}, hashlib.sha256

    def spy(data=b"", **options):
        if folder.encode() in bytes(data) or server.url.encode() in bytes(data):
            hashed[sha256(data).hexdigest()] = data.decode()
        return sha256(data, **options)

    def portable(text):
        return text.replace(folder, FOLDER).replace(server.url, SERVER)

    with mock.patch.object(hashlib, "sha256", spy):
        jobs = fill_store(server)
    printed = read_store(jobs)
    with closing(sqlite3.connect(STORE)) as database:
        write("store.sql", dump := portable("\n".join(database.iterdump())))
    ids = {
        max(found, key=len): portable(text)
        for digest, text in hashed.items()
        if (found := re.findall(f"{digest[:12]}[0-9a-f]*", dump))
    }
    write("hashed.json", ids)
    shutil.copytree("out", FIXTURES / "out")
    exported = FIXTURES / "playbook.json"
    cli("playbook", "export", "--playbook", "shop", "--format", "json", "--output", exported)
    finish_jobs(server, jobs)
    write("recorded.json", portable(json.dumps({"printed": printed, "jobs": jobs}, indent=1)))


def pin_programs_and_surface(folder, server):
    for name in ("every_field", "every_playbook_field"):
        program = load_program(f"{name}.yaml", allow_exec=True)
        write(f"{name}.json", program.model_dump_json(indent=1).replace(folder, FOLDER))
    listings = {
        "python": filter(is_promised, surface.python()),
        "commands": surface.commands(),
        "variables": surface.variables(),
        "sql": surface.sql("empty.db"),
        "temporal": surface.temporal(),
        "json": surface.json_fields(cli),
    }
    for name, facts in listings.items():
        write(f"surface/{name}.txt", "\n".join(sorted(set(facts))))


if __name__ == "__main__":
    shutil.rmtree(FIXTURES, ignore_errors=True)
    for pin in (pin_store, pin_programs_and_surface):
        with tempfile.TemporaryDirectory() as folder, chdir(folder), closing(Server()) as server:
            shutil.copytree(FILES, folder, dirs_exist_ok=True)
            own = {"MODEL": "scripted", "BASE_URL": server.url, "STORE": f"{folder}/{STORE}"}
            environment = {f"CONTEXT_AGENT_{name}": value for name, value in own.items()}
            with mock.patch.dict(os.environ, environment | {"HOME": folder}, clear=True):
                scenario.prepare(server)
                pin(folder, server)
