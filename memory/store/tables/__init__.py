"""The tables that no subject owns. A change here or in subjects/ needs a migration: see CONTRIBUTING.md."""

import pkgutil
from importlib import import_module

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from memory.store.columns import ADDED_LATER, NAMES_A_SPACE, VOLATILE, Instant, Json, Words, required, scoped_table
from memory.store.columns import metadata as metadata

from . import subjects

# --- Who uses the bot, what they chose and what they spent.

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
    Column("share_busy", Boolean, info=ADDED_LATER),  # their groups may count their private calendar's times
    Column("trip", Json, info=ADDED_LATER),  # while they are away, the time zone and the home to go back to
    Column("question", Json, info=VOLATILE),  # what the bot has just asked them for
    Column("accounts", Json, info=VOLATILE),  # the kinds that they have connected, so that no turn has to ask
)

chats = scoped_table(
    "chats",
    required("topic", BigInteger),
    required("persona", Words, ""),
    required("since", Instant, 0, info=VOLATILE),  # where /new began the conversation
    UniqueConstraint("scope", "topic"),
)

# Its author is whoever set its home, or else 0.
groups = scoped_table(
    "groups",
    required("title", Words, "", info=VOLATILE),
    required("has_bot", Boolean, True, info=VOLATILE),
    Column("home", Json),
    UniqueConstraint("scope"),
    shared=True,
)

# One row for each user who is or was in a group.
members = scoped_table(
    "members",
    required("name", Words, ""),
    required("username", Words, ""),
    required("seen_at", Instant, 0),  # when they last wrote or tapped there
    required("left_at", Instant, 0),  # when they left, or Telegram said that they are not in it
    required("left_in_sight", Boolean, False),  # a service message told of that
    required("addressed", Boolean, False),  # they have addressed the bot there
    UniqueConstraint("scope", "author"),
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

# --- A message's way: the two queues, the history, and what was done or is waiting for a tap.

inbox = scoped_table(
    "inbox",
    required("topic", BigInteger),
    required("key", Text, unique=True),  # the same for every delivery of one update
    required("message", BigInteger, 0),  # the channel's id, which an edit shares
    Column("part_of", BigInteger),  # the first piece of its album or paste
    Column("incoming", Words),  # emptied when done, unless Retry needs it
    Column("progress", Words),
    Column("preview", BigInteger),  # the message that shows the answer as it grows
    required("starts", Integer, 1),
    Column("done", Instant, index=True),
    Index(None, "scope", "message"),
    on_buttons=True,
)

outbox = scoped_table(
    "outbox",
    required("topic", BigInteger),
    required("at", Instant),
    required("outgoing", Words),
    Column("content", LargeBinary),
    required("parts_sent", Integer, 0),
    required("bulk", Boolean, False),  # gives way to answers
    Column("language", Text),  # of any notice that has to go in its place
    Column("made_in", BigInteger),  # the chat whose message it edits, since a group's id can change
    Column("series", Text, index=True),  # the repeat that it is a ring of
    Column("sent_as", BigInteger),  # the id of a panel's message, from its arrival until `panels` has it
    Index(None, "scope", "topic"),
)

# The latest message in each chat that shows a list or a ring, and is edited or deleted when that changes.
panels = scoped_table(
    "panels",
    required("topic", BigInteger),
    required("subject", Text),  # the kind of thing that it shows
    required("space", BigInteger, index=True, info=NAMES_A_SPACE),  # of what it shows
    required("name", Words),
    required("start", Integer),  # its page
    required("digest", Text),  # of how it looks
    required("language", Text),
    required("at", Instant),
    Column("message", BigInteger),  # missing until it is sent,
    Column("queued_as", BigInteger),  # as this row of the outbox
    Index(None, "scope"),
)

turns = scoped_table(
    "turns",
    required("topic", BigInteger),
    required("at", Instant),
    Column("source", BigInteger),  # the inbox id
    required("body", Words),  # as later prompts hold it
    Column("trace", Words),  # the whole turn, with what was recalled and every result
    Index(None, "scope", "topic", "at"),
)

receipts = scoped_table(
    "receipts",
    required("at", Instant, index=True),
    required("source", BigInteger, index=True),
    required("key", Text, unique=True),  # turn, step and index of the call
    required("text", Words),
    Column("output", Json),
    required("acted", Boolean, True),  # false if the call only showed something
    required("outside", Boolean, False),  # its text or output may quote a stranger
    Column("outcome", Text),  # of the call, if it is not the plain one
    Column("undo", Json),
    Column("undo_bytes", LargeBinary),  # the binary fields of the rows in `undo`, end to end
    required("shown", Boolean, False),
    Column("space", BigInteger, info=NAMES_A_SPACE),  # where it wrote, if not in its own chat's
    Column("told", Words),  # the line by which that group heard of it
    Column("overwritten", Integer),  # how many rows it overwrote or deleted
    Column("buttons", Json),  # rows of them, to show besides Undo
    on_buttons=True,
)

approvals = scoped_table(
    "approvals",
    required("at", Instant),
    required("tool", Text),
    required("arguments", Json),
    required("text", Words),
    Column("tap", BigInteger),  # the inbox id of the tap that settled it
    Column("basis", Text),  # a digest of the rows that it would change, as they were when it was shown
    Column("step", Text, index=True),  # of the turn, whose waiting calls share a card
    Column("reason", Text),  # why it waits, as the catalogues have that sentence
    Column("outside", Boolean),  # its words count as outside text
    on_buttons=True,
)

# --- Facts and episodes.

memories = scoped_table(
    "memories",
    required("kind", Text),  # fact, said (by a person), answer (by the bot), or one of memory.hits.SHOWN_KINDS
    required("text", Words),  # never changed, and neither are the speaker and the date
    required("speaker", Words, ""),
    required("at", Instant),
    Column("ended", Instant),  # when a newer fact replaced this one
    Column("source", BigInteger),  # the inbox id of the turn
    Column("label", Json),  # the id that an imported row came with
    Column("digest", Text),  # by which an import knows the rows that it has added before
    Column("outside", Boolean, info=ADDED_LATER),  # it counts as outside text
    Column("origin", Words, info=ADDED_LATER),  # of what was shown: its sender, its file's name, or its page
    Column("origin_id", BigInteger, index=True, info=ADDED_LATER),  # its row among the files or the photos
    required("unstudied", Boolean, False, index=True, info=VOLATILE),  # facts are still to be drawn from it
    Column("embedder", Text, index=True, info=VOLATILE),
    Column("profile", LargeBinary, info=VOLATILE),  # see memory.index; where it is missing, it is worked out
    Column("vector", LargeBinary, info=VOLATILE),  # int8
    Index(None, "scope", "kind"),
    Index(None, "author", "scope"),
    shared=True,
)

# So that `metadata` holds every table, for backups and migrations.
for _module in pkgutil.iter_modules(subjects.__path__, f"{subjects.__name__}."):
    import_module(_module.name)
