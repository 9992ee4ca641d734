"""Who uses the bot, what they chose and what they spent."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, Table, Text, UniqueConstraint

from .base import VOLATILE, Instant, Json, Words, metadata, required, scoped_table

users = Table(
    "users",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("role", Text, info=VOLATILE),  # owner, member or removed; none for those whom the settings let in
    required("name", Words, "", info=VOLATILE),
    required("app_language", Text, "", info=VOLATILE),  # what their Telegram is set to
    Column("language", Text),
    Column("timezone", Text),
    Column("units", Text),
    Column("home", Json),
    required("speak", Boolean, False),
    required("learn", Boolean, True),
    Column("question", Json, info=VOLATILE),  # what the bot has just asked them for
)

chats = scoped_table(
    "chats",
    required("topic", BigInteger),
    required("persona", Words, ""),
    required("since", Instant, 0, info=VOLATILE),  # where /new began the conversation
    UniqueConstraint("scope", "topic"),
)

invitations = Table(
    "invitations",
    metadata,
    Column("code", Text, primary_key=True),
    required("role", Text),
    Column("expires", Instant),
)

usage = Table(
    "usage",
    metadata,
    Column("day", Text, primary_key=True),
    Column("author", BigInteger, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("purpose", Text, primary_key=True),
    required("requests", Integer),
    required("tokens_in", BigInteger),
    required("tokens_out", BigInteger),
)

marks = Table("marks", metadata, Column("name", Text, primary_key=True), required("value", Text))
