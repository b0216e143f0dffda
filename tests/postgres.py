"""A PostgreSQL server of the tests' own, on loopback, in a temporary folder."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

USER, PASSWORD = "agent", "tr0ub4dor-and-3"


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        pytest.fail("These tests need PostgreSQL's server: apt-get install postgresql")
    return Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self.folder, self._programs = folder, _programs()
        self._numbers = itertools.count(1)
        # The server refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        self._run(
            "initdb",
            *("--username", USER, "--pwfile", "password", "--auth", "scram-sha-256"),
            *("--encoding", "UTF8", "--no-locale", "--no-sync"),
        )
        with (folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                "unix_socket_directories = ''\nfsync = off\nshared_buffers = 16MB\n"
                "max_connections = 300\n"  # A test's stores stay open until they are collected.
            )

    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"store_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def url(self, name):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def sql(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "log")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    @contextmanager
    def down(self, mode="fast"):
        self.stop(mode)
        try:
            yield
        finally:
            self.start()

    def restart(self, seconds=0, mode="fast"):
        with self.down(mode):
            time.sleep(seconds)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, "--pgdata", "data", *arguments],
            cwd=self.folder,
            user=self._user,
            env={"LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        assert not done.returncode, done.stdout + done.stderr


@pytest.fixture(scope="session")
def postgres():
    # Not under pytest's own folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(folder))
        server.start()
        yield server
        server.stop("immediate")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.server)])
def location(request):
    """Where a new store can be made, on each database in turn. The command uses it too."""
    if request.param == "postgresql":
        os.environ["CONTEXT_AGENT_STORE"] = request.getfixturevalue("postgres").database()
    return os.environ["CONTEXT_AGENT_STORE"]
