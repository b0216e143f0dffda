import sqlite3
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from context_agent import InputError, Store
from context_agent.store import tables


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def made(path):
    store = Store(path)
    with store.open("run") as journal:
        for number in range(50):
            journal.write(str(number), "x" * 2000)
    store.database.close()
    return path


def test_the_migrations_arrive_at_todays_tables(tmp_path):
    with Store(tmp_path / "s.db").database.reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": tables.VERSION_TABLE}
        )
        assert context.get_current_revision() == tables.VERSION
        assert compare_metadata(context, tables.metadata) == []


def test_only_its_owner_can_read_it(tmp_path):
    store = Store(f"sqlite:///{tmp_path}/a folder/s.db")
    with store.open("run") as journal:
        journal.write("key", "entry")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("a folder/**/*")}
    assert modes == {0o600, 0o700}


def newer(path):
    execute(made(path), f"UPDATE {tables.VERSION_TABLE} SET version_num = '999'")


def foreign(path):
    execute(path, "CREATE TABLE runs (athlete TEXT)")


def not_a_database(path):
    path.write_text("Dear diary, " * 100)


def truncated(path):
    path.write_bytes(made(path).read_bytes()[:40_000])


def overwritten(path):
    data = made(path).read_bytes()
    path.write_bytes(data[:40_960] + b"\xff" * 8192 + data[49_152:])


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (newer, "newer release"),
        (foreign, "another program"),
        (not_a_database, "not a database"),
        (truncated, "damaged"),
        (overwritten, "damaged"),
    ],
)
def test_a_file_that_is_not_a_sound_store_is_refused_and_left_as_it_is(tmp_path, spoil, complaint):
    spoil(path := tmp_path / "s.db")
    before = path.read_bytes(), path.stat().st_mode
    with pytest.raises(InputError, match=complaint):
        Store(path)
    assert (path.read_bytes(), path.stat().st_mode) == before


def test_a_password_in_a_url_is_not_repeated():
    with pytest.raises(InputError, match="driver") as refusal:
        Store("nosuchdb://me:hunter2hunter2@127.0.0.1/runs")
    assert "hunter2" not in str(refusal.value)


def test_a_prefix_that_fits_several_runs_names_them(tmp_path):
    store = Store(tmp_path / "s.db")
    for run_id in ("ab", "abc", "abd"):
        with store.open(run_id) as journal:
            journal.write("key", "entry")
    assert store.find("ab") == "ab"
    with pytest.raises(InputError, match="ab, abc, abd"):
        store.find("a")


async def test_the_library_writes_nothing_without_a_store(agent, fruit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert (await agent.run_program(fruit)).passed
    assert list(tmp_path.iterdir()) == []
