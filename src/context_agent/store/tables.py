"""The store's tables as they are today. A change here needs a migration beside it."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
)

from .text import Text

VERSION = "3"
VERSION_TABLE = "context_agent_version"

metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("started", Double, nullable=False, index=True),
    Column("name", Text, nullable=False, default=""),
    Column("stop_reason", Text, nullable=False, default="unfinished"),
    Column("best_score", Integer, nullable=False, default=0),
    Column("max_score", Integer, nullable=False, default=0),
    Column("result", Text),
)

entries = Table(
    "entries",
    metadata,
    Column("run_id", ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("entry", Text, nullable=False),
)

playbooks = Table(
    "playbooks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("head", BigInteger, nullable=False),
    # The highest revision number and bullet number on any branch, so that neither comes twice.
    Column("latest", BigInteger, nullable=False),
    Column("issued", BigInteger, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("playbook", ForeignKey("playbooks.name"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("parent", BigInteger, nullable=False),
    Column("made", Double, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("cycle", BigInteger, nullable=False),
    Column("issued", BigInteger, nullable=False),
    Column("delta", Text, nullable=False),
    Column("snapshot", Text),
    UniqueConstraint("playbook", "run_id", "cycle", name="once"),
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("embedder", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

batches = Table(
    "batches",
    metadata,
    Column("run_id", ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("standing", Text, nullable=False),
)

items = Table(
    "items",
    metadata,
    Column("batch", ForeignKey("batches.run_id", ondelete="CASCADE"), primary_key=True),
    # A digest of the item's name, which may be too long for an index.
    Column("key", Text, primary_key=True),
    Column("sitting", BigInteger, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("is_settled", Boolean, nullable=False),
    Column("item", Text, nullable=False),
    Index("in_order", "batch", "sitting", "number"),
)

# The texts that wait for a worker, which may not have the files.
handouts = Table(
    "handouts",
    metadata,
    Column("batch", ForeignKey("batches.run_id", ondelete="CASCADE"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("handout", Text, nullable=False),
)

# A batch's calls in flight, each with the most that it can cost.
holds = Table(
    "holds",
    metadata,
    Column("batch", ForeignKey("batches.run_id", ondelete="CASCADE"), primary_key=True),
    Column("token", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("cost", Double, nullable=False),
)
