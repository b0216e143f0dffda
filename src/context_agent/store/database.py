"""Opening the store's database: ours, sound and of this version, or refused and left as it is."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection

import platformdirs
import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError

from ..errors import InputError, StoreFault
from ..models import keys
from .tables import VERSION, VERSION_TABLE, metadata

BUSY_SECONDS = 60
VERIFIED_BYTES = 64_000_000
"""A larger file is not read through at each start; damage then shows where it is met."""
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def default_path() -> Path:
    return platformdirs.user_data_path("context-agent") / "store.db"


class Database:
    def __init__(self, location: str | os.PathLike[str] | None) -> None:
        url = _url(os.fspath(location or default_path()))
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = str(self.file or url.set(query={}).render_as_string(hide_password=True))
        keys.remember(url.password)
        try:
            self._engine = sa.create_engine(url, pool_pre_ping=self.file is None)
        except (NoSuchModuleError, ImportError) as error:
            raise InputError(f"The store {self.name} needs a database driver: {error}.") from None
        if self.file:
            sa.event.listen(self._engine, "connect", _configure_sqlite)
        with self._faults("opened"):
            if self._version() != VERSION:
                self._migrate()

    @classmethod
    def in_memory(cls) -> "Database":
        """For a playbook that has no store: the same tables, gone with this object."""
        database = cls.__new__(cls)
        database.file, database.name = None, "in memory"
        arguments = {"check_same_thread": False}
        database._engine = sa.create_engine(
            "sqlite://", poolclass=sa.StaticPool, connect_args=arguments
        )
        metadata.create_all(database._engine)
        return database

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._faults("read"), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. On SQLite it excludes other writers from its start."""
        with self._faults("written"), self._engine.begin() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def lock(self, name: str, *, wait: float = 0) -> Iterator[bool]:
        """Hold a lock that dies with this process. Yields whether it was got."""
        with self._faults("written"):
            self._locks.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self._locks / _digest(name), mode=0o600, thread_local=False)
            try:
                lock.acquire(timeout=wait)
            except Timeout:
                held = False
            else:
                held = True
        try:
            yield held
        finally:
            lock.release()

    @property
    def _locks(self) -> Path:
        if self.file:
            return self.file.with_name(f"{self.file.name}-locks")
        return platformdirs.user_cache_path("context-agent") / "locks" / _digest(self.name)

    def _version(self) -> str | None:
        """`None` for a store that is yet to be made. Looks without writing."""
        engine = self._engine
        if self.file:
            if self.file.is_dir():
                raise InputError(f"The store {self.name} is a folder. Name a file in it.")
            if not self.file.exists() or not self.file.stat().st_size:
                return None
            read_only = {"mode": "ro", "uri": "true"}
            url = sa.URL.create("sqlite", database=self.file.as_uri(), query=read_only)
            engine = sa.create_engine(
                url, poolclass=sa.NullPool, connect_args={"timeout": BUSY_SECONDS}
            )
        with engine.connect() as connection:
            if self.file and self.file.stat().st_size <= VERIFIED_BYTES:
                soundness = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
                if soundness != "ok":
                    raise self._refusal("is damaged")
            tables = sa.inspect(connection).get_table_names()
            if VERSION_TABLE not in tables:
                if tables:
                    raise self._refusal("holds another program's data")
                return None
            query = sa.select(sa.column("version_num", sa.String)).select_from(
                sa.table(VERSION_TABLE)
            )
            version = str(connection.scalar(query))
        if not version.isdecimal() or int(version) > int(VERSION):
            raise self._refusal(f"has format {version}, from a newer release of context-agent")
        return version

    def _migrate(self) -> None:
        from alembic import command  # Slow to import, and seldom needed.
        from alembic.config import Config

        if self.file:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.lock("schema", wait=-1):
            if self.file and self._version() is None:
                self.file.touch(mode=0o600)
                self.file.chmod(0o600)
                with self._engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.writing() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", f"{__package__}:migrations")
                command.upgrade(config, "head")

    def _refusal(self, why: str) -> InputError:
        return InputError(
            f"The store {self.name} {why}, and was left as it is. "
            "Name another with --store, or use --no-store."
        )

    @contextmanager
    def _faults(self, action: str) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, OSError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
            if action != "written" and getattr(cause, "sqlite_errorname", "").startswith(_DAMAGE):
                raise self._refusal("is damaged, or is not a database") from None
            reason = keys.redact_message(str(cause)).splitlines()[0].rstrip(".")
            raise StoreFault(f"The store {self.name} cannot be {action}: {reason}.") from None


def _url(location: str) -> sa.URL:
    try:
        url = (
            sa.make_url(location)
            if "://" in location
            else sa.URL.create("sqlite", database=location)
        )
    except (ArgumentError, ValueError):
        raise InputError(
            "The store's URL cannot be read. Write it as sqlite:///FILE or DIALECT://USER@HOST/NAME."
        ) from None
    if url.get_backend_name() != "sqlite":
        return url
    if url.database in (None, "", ":memory:"):
        raise InputError("A store in memory would keep nothing. Name a file, or use --no-store.")
    return url.set(database=str(Path(url.database or "").expanduser().resolve()))


def _configure_sqlite(connection: SQLiteConnection, _: object) -> None:
    connection.isolation_level = None  # `writing` begins the transactions.
    connection.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")
    connection.execute("PRAGMA synchronous=NORMAL")


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:24]
