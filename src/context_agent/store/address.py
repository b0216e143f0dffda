"""Reading where a store is, and naming it without its password."""

import re
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from .._support import keys
from .._support.errors import InputError

_SECRETS = ("password", "sslpassword")
# Also a URL that lacks a slash or its scheme, and libpq's own form: as a file's name, each of them
# would show a password.
_NOT_A_PATH = re.compile(r"://|^postgres(ql)?(\+\w+)?:|^[\w.-]+:(?![/\\]).*@|\b(password|dbname)=")
_FORMS = "Give a file's path, or postgresql://USER:PASSWORD@HOST/NAME"


def url_of(location: str) -> sa.URL:
    is_url = _NOT_A_PATH.search(location)
    try:
        url = (
            sa.make_url(location.strip()) if is_url else sa.URL.create("sqlite", database=location)
        )
    except (ArgumentError, ValueError):
        raise InputError(f"The store's URL cannot be read. {_FORMS}.") from None
    kind = url.get_backend_name().lower()
    if kind == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise InputError(
                "A store in memory would keep nothing.", "Name a file, or use {no_store}."
            )
        file = Path(url.database or "").expanduser().resolve()
        return url.set(drivername="sqlite", database=str(file))
    if kind not in ("postgres", "postgresql"):
        raise InputError(f"A store is kept in SQLite or PostgreSQL, not in {kind}. {_FORMS}.")
    if re.search("(@|password=).*@", location):  # Part of the password would be read as the host.
        raise InputError("The store's URL has a stray @. In a name or password, write %40.")
    keys.remember(url.password, *map(url.query.get, _SECRETS))
    return url.set(drivername="postgresql+psycopg")


def name_of(url: sa.URL) -> str:
    """What `--store` takes, given that the password is in PGPASSWORD or ~/.pgpass."""
    if url.drivername == "sqlite":
        return url.database or ""
    query = url.difference_update_query(_SECRETS).query
    return str(
        sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, query)
    )
