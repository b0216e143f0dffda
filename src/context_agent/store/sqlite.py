"""What is particular to SQLite: its connections, and locks that are files beside it."""

import hashlib
import sqlite3
from pathlib import Path

import sqlalchemy as sa
from filelock import BaseFileLock, FileLock, Timeout

BUSY_SECONDS = 60


def engine_for(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url)
    sa.event.listen(engine, "connect", _configure)
    return engine


def read_only_engine(file: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=file.as_uri(), query={"mode": "ro", "uri": "true"})
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args={"timeout": BUSY_SECONDS})


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database.write` begins the transactions.
    connection.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")
    connection.execute("PRAGMA synchronous=NORMAL")


class FileLocks:
    lost: frozenset[str] = frozenset()

    def __init__(self, file: Path) -> None:
        self._folder = file.with_name(f"{file.name}-locks")
        self._held: dict[str, BaseFileLock] = {}

    def take(self, name: str) -> bool:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:24]
        lock = FileLock(self._folder / digest, mode=0o600, thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def release(self, name: str) -> None:
        if lock := self._held.pop(name, None):
            lock.release()

    def close(self) -> None:
        for name in list(self._held):
            self.release(name)
