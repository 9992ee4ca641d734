"""Logs, holdings, and where a traveller goes back to"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("users", sa.Column("trip", sa.JSON(none_as_null=True)))
    op.add_column("outbox", sa.Column("sent_as", sa.BigInteger()))
    _create_scoped_table(
        "log_entries",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("rewordings", sa.JSON(none_as_null=True)),
    )
    op.create_index("ix_log_entries_scope_log_entries_name_log_entries_at", "log_entries", ["scope", "name", "at"])
    _create_scoped_table(
        "holdings",
        sa.Column("symbol", sa.Text(), nullable=False),
        sa.Column("shares", sa.Double()),
        sa.UniqueConstraint("scope", "symbol", name="uq_holdings_scope_holdings_symbol"),
    )


def _create_scoped_table(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("scope", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.BigInteger(), nullable=False),
        *items,
        sqlite_autoincrement=True,
    )
    op.create_index(f"ix_{name}_author", name, ["author"])
