"""What is particular to PostgreSQL: its connections, its passing faults, and its locks."""

import hashlib
import secrets
import threading
import time
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, OperationalError

from .._support.errors import missing_extra

WATCH_SECONDS = 0.25
GRACE_SECONDS = 2.0
"""After a restart no new lock is taken for this long, so that the old ones' holders come first."""

# Either end notices within half a minute that the other's machine is gone. TCP would take hours.
_CLIENT = {
    "application_name": "context-agent",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
_SERVER = """
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 25000"""
# A lost connection, a deadlock, too many connections, a shutdown.
_PASSING = ("08", "40", "53300", "57P")
_END_SESSIONS = sa.text(
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = :name"
)


def engine_for(url: sa.URL) -> sa.Engine:
    options = _CLIENT | dict(url.query) | {"client_encoding": "utf8"}
    try:
        engine = sa.create_engine(url.set(query=options), isolation_level="READ COMMITTED")
    except ImportError:
        raise missing_extra("cluster", "A store in PostgreSQL") from None
    sa.event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: Any, _: object) -> None:
    connection.execute(_SERVER)
    connection.commit()


def may_pass(error: DBAPIError) -> bool:
    state = getattr(error.orig, "sqlstate", None) or "08"  # With no connection there is no code.
    return error.connection_invalidated or (
        isinstance(error, OperationalError) and state.startswith(_PASSING)
    )


class AdvisoryLocks:
    """Any number of locks on one connection. A thread takes them again if that connection ends."""

    def __init__(self, engine: sa.Engine) -> None:
        self.lost: set[str] = set()
        """Those that another process took while the connection was down."""
        self._engine = engine
        self._held: set[str] = set()
        self._connection: sa.Connection | None = None
        self._session = f"context-agent locks {secrets.token_hex(8)}"
        self._was_cut = False
        self._grace_ends = 0.0
        self._is_watched = False
        self._turn = threading.Lock()

    def take(self, name: str) -> bool:
        with self._turn:
            # The server would grant a session its own lock a second time.
            if name in self._held | self.lost:
                return False
            self._call(sa.true())
        time.sleep(max(self._grace_ends - time.monotonic(), 0))
        with self._turn:
            if name in self._held or not self._call(sa.func.pg_try_advisory_lock(_number(name))):
                return False
            self._held.add(name)
            if not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, name="store locks", daemon=True).start()
        return True

    def release(self, name: str) -> None:
        with self._turn, suppress(DBAPIError):  # A lock ends with its connection.
            self.lost.discard(name)
            if name in self._held:
                self._held.remove(name)
                if self._connection:
                    self._call(sa.func.pg_advisory_unlock(_number(name)))

    def close(self) -> None:
        with self._turn:
            self._held.clear()
            self._disconnect()

    def _watch(self) -> None:
        while True:
            time.sleep(WATCH_SECONDS)
            with self._turn, suppress(DBAPIError):
                if not self._held:
                    self._is_watched = False
                    return
                self._call(sa.true())

    def _call(self, function: sa.ColumnElement[Any]) -> bool:
        try:
            return bool((self._connection or self._connect()).scalar(sa.select(function)))
        except BaseException:
            self._was_cut = True
            self._disconnect()
            raise

    def _connect(self) -> sa.Connection:
        connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._connection = connection
        if self._was_cut:
            # After a fault in the network the server may still keep our old session and its locks.
            connection.execute(_END_SESSIONS, {"name": self._session})
            self._grace_ends = time.monotonic() + GRACE_SECONDS
        connection.execute(sa.select(sa.func.set_config("application_name", self._session, False)))
        for name in list(self._held):
            if not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_number(name)))):
                self._held.remove(name)
                self.lost.add(name)
        self._was_cut = False
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.invalidate()  # Back in the pool it would keep its locks.
            self._connection.close()
            self._connection = None


def _number(name: str) -> sa.ColumnElement[int]:
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).digest()
    return sa.literal(int.from_bytes(digest[:8], signed=True), sa.BigInteger)
