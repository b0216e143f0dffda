"""Start and keep one worker process for each model.

A process of its own keeps llama.cpp's crashes and the libraries' output away from the caller, and
lets the caller exit at once in the middle of a download or an answer.
"""

import atexit
import os
import subprocess
import sys
import tempfile
import threading
from typing import IO

from pydantic import TypeAdapter

from context_agent._support.errors import InputError
from context_agent.models.local.messages import Failure, Order, Progress, Report, Server, Step

CONTEXT_TOKENS = 16384

_Worker = subprocess.Popen[bytes]
_REPORT: TypeAdapter[Report] = TypeAdapter(Report)
_locks: dict[str, threading.Lock] = {}
_started: dict[str, tuple[_Worker, Server]] = {}


def requested_threads() -> int | None:
    value = os.environ.get("CONTEXT_AGENT_LOCAL_THREADS", "").strip()
    if not value:
        return None
    if not (value.isdecimal() and 1 <= int(value) <= 512):
        raise InputError(f"CONTEXT_AGENT_LOCAL_THREADS is {value!r}. Give a number from 1 to 512.")
    return int(value)


def running(name: str, progress: Progress) -> Server:
    with _locks.setdefault(name, threading.Lock()):
        if name not in _started or _started[name][0].poll() is not None:
            order = Order(name=name, context_tokens=CONTEXT_TOKENS, threads=requested_threads())
            _started[name] = _start(order, progress)
        return _started[name][1]


def _start(order: Order, progress: Progress) -> tuple[_Worker, Server]:
    with tempfile.TemporaryFile() as log:
        worker = subprocess.Popen(
            # -P keeps Python files in the user's folder from being imported in place of ours.
            [sys.executable, "-P", "-m", "context_agent.models.local.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            # Threads that spin while they wait are several times slower on a busy machine.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            # Ctrl-C is for the caller, which may mean to go on.
            start_new_session=True,
        )
        atexit.register(_stop, worker)
        try:
            return worker, _wait_until_ready(worker, order, progress, log)
        except BaseException:
            _stop(worker)
            raise


def _wait_until_ready(worker: _Worker, order: Order, progress: Progress, log: IO[bytes]) -> Server:
    assert worker.stdin
    assert worker.stdout
    worker.stdin.write(order.model_dump_json().encode() + b"\n")
    with worker.stdout:
        for line in worker.stdout:
            match _REPORT.validate_json(line):
                case Step(message=message, fraction=fraction):
                    progress(message, fraction)
                case Failure(error=error):
                    raise InputError(error)
                case Server() as server:
                    return server
    code = worker.wait()
    log.seek(0)
    last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2][:200]
    raise InputError(
        f"The local model {order.name} stopped while starting (exit {code}). {last_words}\n"
        "If memory is short, close other programs or name a smaller model."
    )


def _stop(worker: _Worker) -> None:
    assert worker.stdin
    worker.stdin.close()
    worker.kill()
    worker.wait()
