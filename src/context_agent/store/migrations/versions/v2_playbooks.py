"""Playbooks, their revisions, and embeddings."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "playbooks",
        sa.Column("name", sa.String(200), primary_key=True),
        sa.Column("head", sa.Integer, nullable=False),
        sa.Column("latest", sa.Integer, nullable=False),
        sa.Column("issued", sa.Integer, nullable=False),
    )
    op.create_table(
        "revisions",
        sa.Column("playbook", sa.String(200), sa.ForeignKey("playbooks.name"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("parent", sa.Integer, nullable=False),
        sa.Column("made", sa.Double, nullable=False),
        sa.Column("run_id", sa.String(200), nullable=False),
        sa.Column("cycle", sa.Integer, nullable=False),
        sa.Column("issued", sa.Integer, nullable=False),
        sa.Column("delta", sa.Text, nullable=False),
        sa.Column("snapshot", sa.Text),
        sa.UniqueConstraint("playbook", "run_id", "cycle", name="once"),
    )
    op.create_table(
        "embeddings",
        sa.Column("embedder", sa.String(500), primary_key=True),
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
