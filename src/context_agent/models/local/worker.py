"""The process that downloads, converts and serves one model.

It reads an order from standard input, reports on standard output, and exits when its input
closes, which the system sees to however the parent ends.
"""

import errno
import json
import os
import secrets
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import TextIO
from urllib.parse import urlsplit

import xllamacpp
from loky import cpu_count  # type: ignore[import-untyped]

from context_agent._support.errors import InputError
from context_agent.models.local.messages import Failure, Order, Report, Server, Step
from context_agent.models.local.source import parse
from context_agent.models.local.weights import prepare

_PROMPT_CACHE_MIB = 2048
_TIMEOUT_SECONDS = 6 * 3600
_LOG_ERRORS_ONLY = 1


class Reporter:
    def __init__(self, pipe: TextIO) -> None:
        self._pipe = pipe
        self._last = ("", 0)

    def send(self, report: Report) -> None:
        self._pipe.write(report.model_dump_json() + "\n")
        self._pipe.flush()

    def progress(self, message: str, fraction: float | None) -> None:
        """Pass on a new message, or a gain of a whole percent."""
        percent = int((fraction or 0) * 100)
        if message != self._last[0] or percent > self._last[1]:
            self._last = (message, percent)
            self.send(Step(message=message, fraction=fraction))


def _settings(model: Path, order: Order, key: str) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = str(model)
    params.offline = True
    params.verbosity = _LOG_ERRORS_ONLY

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.cors_origins = ""
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False
    params.timeout_read = params.timeout_write = _TIMEOUT_SECONDS

    params.n_parallel = 1
    params.n_ctx = order.context_tokens
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    # Otherwise a prompt that begins like the last one overwrites it without a look in the cache,
    # even when the cache holds a much longer match.
    params.slot_prompt_similarity = 0
    # A core's second hardware thread helps only a small machine.
    threads = order.threads or max(cpu_count(only_physical_cores=True), min(cpu_count(), 4))
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    return params


def _describe(address: str, key: str) -> Server:
    """Ask for the context's size, because llama.cpp caps it at the model's trained length."""
    with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request("GET", "/props", headers={"Authorization": f"Bearer {key}"})
        tokens = json.load(connection.getresponse())["default_generation_settings"]["n_ctx"]
    return Server(base_url=f"{address}/v1", api_key=key, context_tokens=tokens)


def _serve(order: Order, reporter: Reporter) -> None:
    model = prepare(parse(order.name), reporter.progress)
    reporter.progress(f"Loading {order.name}", None)
    key = secrets.token_urlsafe(32)
    try:
        llama = xllamacpp.Server(_settings(model, order, key))
    except RuntimeError as error:
        raise InputError(
            f"llama.cpp cannot load {model}.\n"
            "It is damaged, of an unknown kind or too large for memory: replace it or name another."
        ) from error
    reporter.send(_describe(llama.listening_address, key))
    threading.Event().wait()


def _explain(error: Exception, name: str) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return f"The disk is too full to download {name}. Free some space, or move HF_HOME."
    detail = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"Cannot prepare {name}: {detail}\nCheck the network and the disk, and try again."


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    # The reports keep the pipe to themselves: whatever a library prints goes to the log.
    reporter = Reporter(os.fdopen(os.dup(1), "w", encoding="utf-8"))
    os.dup2(2, 1)
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        _serve(order, reporter)
    except Exception as error:
        reporter.send(Failure(error=_explain(error, order.name)))
        os._exit(1)


if __name__ == "__main__":
    main()
