"""Groups and their members, lists that outlast their items, panels, and reminders for someone else"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# Whoever has a row in a group has addressed the bot there. Whether they are still in it, Telegram is asked.
WRITTEN_IN = ("inbox", "turns", "memories", "chats", "list_items", "schedule", "events", "files")
AUTHORS = " UNION ".join(f"SELECT scope, author FROM {table} WHERE scope < 0" for table in WRITTEN_IN)
ADD_MEMBERS = f"""
    INSERT INTO members (scope, author, name, username, seen_at, left_at, left_in_sight, addressed)
    SELECT scope, author, users.name, '', 0, 0, false, true FROM ({AUTHORS}) AS authors JOIN users ON users.id = author
"""
ADD_GROUPS = f"""
    INSERT INTO groups (scope, author, title, has_bot)
    SELECT scope, 0, '', true FROM ({AUTHORS}) AS authors GROUP BY scope
"""


def upgrade() -> None:
    _create_scoped_table(
        "groups",
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("has_bot", sa.Boolean(), nullable=False),
        sa.Column("home", sa.JSON(none_as_null=True)),
        sa.UniqueConstraint("scope", name="uq_groups_scope"),
    )
    _create_scoped_table(
        "members",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("left_at", sa.Double(), nullable=False),
        sa.Column("left_in_sight", sa.Boolean(), nullable=False),
        sa.Column("addressed", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("scope", "author", name="uq_members_scope_members_author"),
    )
    _create_scoped_table(
        "panels",
        sa.Column("topic", sa.BigInteger(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("space", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("message", sa.BigInteger()),
        sa.Column("queued_as", sa.BigInteger()),
    )
    op.create_index("ix_panels_scope", "panels", ["scope"])
    op.create_index("ix_panels_space", "panels", ["space"])
    _create_scoped_table("lists", sa.Column("name", sa.Text(), nullable=False))
    op.create_index("ix_lists_scope", "lists", ["scope"])
    op.add_column("users", sa.Column("share_busy", sa.Boolean()))
    op.add_column("receipts", sa.Column("space", sa.BigInteger()))
    op.add_column("receipts", sa.Column("told", sa.Text()))
    op.add_column("schedule", sa.Column("recipient", sa.BigInteger()))
    op.create_index("ix_schedule_recipient", "schedule", ["recipient"])
    op.create_index("ix_memories_author_memories_scope", "memories", ["author", "scope"])
    op.execute(ADD_MEMBERS)
    op.execute(ADD_GROUPS)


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
