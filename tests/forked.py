"""Running the real command in a process of its own, without paying for its imports each time."""

import itertools
import multiprocessing
import os
import sys
import threading
from pathlib import Path

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [
        "alembic.command",
        "context_agent.cli.terminal",
        "context_agent.refine.policy",
        "openai.resources",
        "pydantic_ai.models.openai",
    ]
)


def start(*arguments, output="out"):
    """Standard output goes to the file `output`, and standard error beside it."""
    process = processes.Process(target=_run, args=(arguments, dict(os.environ), Path.cwd(), output))
    process.start()
    return process


def _run(arguments, environment, folder, output):
    from context_agent.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["context-agent", *map(str, arguments)]
    with Path(output).open("w") as sys.stdout, Path(f"{output}.err").open("w") as sys.stderr:
        main()


def signalled_at(server, number, sent, *arguments):
    """Run the command, and signal it while the server holds its request of this number."""
    count, reached, over = itertools.count(1), threading.Event(), threading.Event()

    def hold(call):
        if next(count) == number:
            reached.set()
            over.wait(60)

    server.intercept = hold
    process = start(*arguments)
    assert reached.wait(60)
    os.kill(process.pid, sent)
    process.join(60)
    over.set()
    server.intercept = lambda call: None
    return process.exitcode
