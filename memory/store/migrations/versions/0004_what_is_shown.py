"""Memories of forwards, photos, files and pages, which rows hold outside text, and cards for several calls"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("approvals", "list_items", "lists", "memories", "schedule"):
        op.add_column(table, sa.Column("outside", sa.Boolean()))
    op.add_column("approvals", sa.Column("step", sa.Text()))
    op.add_column("approvals", sa.Column("reason", sa.Text()))
    op.create_index("ix_approvals_step", "approvals", ["step"])
    op.add_column("receipts", sa.Column("overwritten", sa.Integer()))
    op.add_column("memories", sa.Column("origin", sa.Text()))
    op.add_column("memories", sa.Column("origin_id", sa.BigInteger()))
    op.create_index("ix_memories_origin_id", "memories", ["origin_id"])
    op.add_column("files", sa.Column("dictated", sa.Boolean()))
    _create_table_of_unread("unread_files", sa.Column("file", sa.BigInteger(), nullable=False))
    op.create_index("ix_unread_files_file", "unread_files", ["file"])
    op.execute(
        "INSERT INTO unread_files (scope, author, file, read_after, tries) SELECT scope, author, id, 0, 0 FROM files"
    )
    _create_table_of_unread(
        "photos",
        sa.Column("source", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("media", sa.Text(), nullable=False),
        sa.Column("mime", sa.Text(), nullable=False),
    )
    op.create_index("ix_photos_scope", "photos", ["scope"])


def _create_table_of_unread(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("scope", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.BigInteger(), nullable=False),
        *columns,
        sa.Column("read_after", sa.Double()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index(f"ix_{name}_author", name, ["author"])
    op.create_index(f"ix_{name}_read_after", name, ["read_after"])
