"""Playbooks, their revisions, and embeddings."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "playbooks",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("head", sa.BigInteger, nullable=False),
        sa.Column("latest", sa.BigInteger, nullable=False),
        sa.Column("issued", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "revisions",
        sa.Column("playbook", sa.Text, sa.ForeignKey("playbooks.name"), primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("parent", sa.BigInteger, nullable=False),
        sa.Column("made", sa.Double, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("cycle", sa.BigInteger, nullable=False),
        sa.Column("issued", sa.BigInteger, nullable=False),
        sa.Column("delta", sa.Text, nullable=False),
        sa.Column("snapshot", sa.Text),
        sa.UniqueConstraint("playbook", "run_id", "cycle", name="once"),
    )
    op.create_table(
        "embeddings",
        sa.Column("embedder", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
