"""A script that stands between the client and a stdio server, so that no process outlives a run.

The MCP SDK makes it the leader of a new process group. By itself the SDK leaves the children of a
server that has exited, and can do nothing once the client is killed. The guard ends the whole
group in both cases, and bounds what the server can make the client hold. On standard error it
writes only how the server ended. It imports nothing from the package, to start quickly.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from typing import IO

MAX_MESSAGE_BYTES = 64_000_000
TOO_LARGE = f"It sent a message of over {MAX_MESSAGE_BYTES // 10**6} MB."
GRACE_SECONDS = 0.5


def guard(client: int, command: list[str]) -> None:
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        sys.exit(f"Cannot run {command[0]}: {error.strerror}.")
    last_lines: deque[bytes] = deque(maxlen=30)
    ending: list[str] = []

    def relay(messages: IO[bytes]) -> None:
        with suppress(BrokenPipeError):
            while line := messages.readline(MAX_MESSAGE_BYTES):
                if len(line) == MAX_MESSAGE_BYTES:
                    ending.append(TOO_LARGE)
                    over.set()
                    return
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()

    def listen(log: IO[bytes]) -> None:
        while line := log.readline(10_000):
            last_lines.append(line)

    readers = [
        threading.Thread(target=relay, args=[server.stdout], daemon=True),
        threading.Thread(target=listen, args=[server.stderr], daemon=True),
    ]
    try:
        for reader in readers:
            reader.start()
        while server.poll() is None and os.getppid() == client and not over.is_set():
            time.sleep(0.05)
        if (code := server.returncode) is not None and not over.is_set():
            ending.append(
                f"It exited with code {code}." if code >= 0 else f"Signal {-code} ended it."
            )
        os.killpg(0, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        for reader in readers:
            reader.join(deadline - time.monotonic())
        print(*ending, _last_words(list(last_lines)), file=sys.stderr, flush=True)
    finally:
        os.killpg(0, signal.SIGKILL)


def _last_words(lines: list[bytes]) -> str:
    said = [line.decode(errors="replace").strip() for line in lines if line.strip()]
    if not said:
        return ""
    # Node puts its stack and its version after the error.
    errors = [line for line in said if "Error:" in line or line.startswith("Error")]
    return "It last said: " + " ... ".join(dict.fromkeys([*errors[-1:], said[-1]]))


if __name__ == "__main__":
    guard(int(sys.argv[1]), sys.argv[2:])
