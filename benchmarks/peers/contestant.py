"""The process that does the work in `order.json`, and writes `report.json`."""

import json
import sys
import time
import tracemalloc
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from . import work


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect":
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise PermissionError(f"The benchmark talks only to its own server, not to {host}.")


def main():
    sys.addaudithook(stay_on_loopback)
    order = json.loads(Path("order.json").read_text())
    do = getattr(import_module(f".with_{order['who']}", __package__), order["kind"].lower())
    for name in order["imports"]:
        with suppress(ImportError):  # Some are made by other modules, and have no file.
            import_module(name)
    given = getattr(work, order["kind"])(**order["work"])
    run = do(given, order["url"], **order["options"])
    if order["traced"]:
        tracemalloc.start()
    started, cpu = time.perf_counter(), time.process_time()
    report = {
        "outcome": run(),
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu,
        "peak_bytes": tracemalloc.get_traced_memory()[1],
        "modules": list(sys.modules),
    }
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
