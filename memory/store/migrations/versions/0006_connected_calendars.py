"""Each person's own calendars"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("events", sa.Column("google_items", sa.JSON(none_as_null=True)))
    for name in ("kind", "username", "password", "zone", "problem"):
        op.add_column("feeds", sa.Column(name, sa.Text()))
    for name in ("may_be_private", "read_only", "problem_told"):
        op.add_column("feeds", sa.Column(name, sa.Boolean()))
    op.add_column("feeds", sa.Column("chosen", sa.Double()))
    op.add_column("feeds", sa.Column("unreadable", sa.JSON(none_as_null=True)))
    op.execute("UPDATE feeds SET kind = 'caldav' WHERE url = ''")
    _create_scoped_table(
        "calendar_codes",
        sa.Column("calendar", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("event", sa.Text()),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("tries_left", sa.Integer(), nullable=False),
    )
    _create_scoped_table(
        "calendar_writes",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("event", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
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
