"""Large files are stored in parts"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    id_type = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "file_bundles",
        sa.Column("id", id_type, primary_key=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("kept_for", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "file_parts",
        sa.Column("id", id_type, primary_key=True),
        sa.Column("bundle", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_file_parts_bundle", "file_parts", ["bundle"])
    for table in ("files", "file_versions"):
        op.add_column(table, sa.Column("content_bundle", sa.BigInteger()))
        op.add_column(table, sa.Column("image_bundle", sa.BigInteger()))
