"""The store's tables as they are today. A change here needs a migration beside it."""

from sqlalchemy import Column, Double, ForeignKey, Integer, MetaData, String, Table, Text

VERSION = "1"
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
