"""Batches, their items, and their calls in flight."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column(
            "run_id", sa.Text, sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("standing", sa.Text, nullable=False),
    )
    op.create_table(
        "items",
        _batch(),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("sitting", sa.BigInteger, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("is_settled", sa.Boolean, nullable=False),
        sa.Column("item", sa.Text, nullable=False),
        sa.Index("in_order", "batch", "sitting", "number"),
    )
    op.create_table(
        "handouts",
        _batch(),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("handout", sa.Text, nullable=False),
    )
    op.create_table(
        "holds",
        _batch(),
        sa.Column("token", sa.Text, primary_key=True),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.Double, nullable=False),
    )


def _batch() -> sa.Column[str]:
    batch = sa.ForeignKey("batches.run_id", ondelete="CASCADE")
    return sa.Column("batch", sa.Text, batch, primary_key=True)
