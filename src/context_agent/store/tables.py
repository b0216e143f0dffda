"""The store's tables as they are today. A change here needs a migration beside it."""

from sqlalchemy import (
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

VERSION = "2"
VERSION_TABLE = "context_agent_version"

metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("run_id", String(200), primary_key=True),
    Column("started", Double, nullable=False, index=True),
    Column("name", Text, nullable=False, default=""),
    Column("stop_reason", String(20), nullable=False, default="unfinished"),
    Column("best_score", Integer, nullable=False, default=0),
    Column("max_score", Integer, nullable=False, default=0),
    Column("result", Text),
)

entries = Table(
    "entries",
    metadata,
    Column("run_id", ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("key", String(500), primary_key=True),
    Column("entry", Text, nullable=False),
)

playbooks = Table(
    "playbooks",
    metadata,
    Column("name", String(200), primary_key=True),
    Column("head", Integer, nullable=False),
    # The highest revision number and bullet number on any branch, so that neither comes twice.
    Column("latest", Integer, nullable=False),
    Column("issued", Integer, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("playbook", ForeignKey("playbooks.name"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("parent", Integer, nullable=False),
    Column("made", Double, nullable=False),
    Column("run_id", String(200), nullable=False),
    Column("cycle", Integer, nullable=False),
    Column("issued", Integer, nullable=False),
    Column("delta", Text, nullable=False),
    Column("snapshot", Text),
    UniqueConstraint("playbook", "run_id", "cycle", name="once"),
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("embedder", String(500), primary_key=True),
    Column("digest", String(64), primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)
