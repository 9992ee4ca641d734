"""Earlier versions of what a group's members overwrite, the series of a queued ring, and what a card rests on"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Learning took a receipt of a fact with no Undo record for an Undo. Now an Undo marks the message itself.
SKIP_UNDONE = """
    UPDATE memories SET unstudied = false
    WHERE unstudied AND source IN (SELECT source FROM receipts WHERE undo IS NULL AND text LIKE '🧠%')
"""


def upgrade() -> None:
    op.add_column("approvals", sa.Column("basis", sa.Text()))
    op.add_column("events", sa.Column("rewordings", sa.JSON(none_as_null=True)))
    op.add_column("outbox", sa.Column("language", sa.Text()))
    op.add_column("outbox", sa.Column("made_in", sa.BigInteger()))
    op.add_column("outbox", sa.Column("series", sa.Text()))
    op.create_index("ix_outbox_series", "outbox", ["series"])
    op.add_column("receipts", sa.Column("outcome", sa.Text()))
    op.add_column("schedule", sa.Column("rang_at", sa.Double()))
    op.add_column("schedule", sa.Column("rewordings", sa.JSON(none_as_null=True)))
    op.create_table(
        "file_versions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("scope", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.BigInteger(), nullable=False),
        sa.Column("file", sa.BigInteger(), nullable=False),
        sa.Column("tables", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("image", sa.LargeBinary()),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_file_versions_author", "file_versions", ["author"])
    op.create_index("ix_file_versions_file", "file_versions", ["file"])
    op.execute(SKIP_UNDONE)
