"""A message's way: the two queues, the history, and what was done or is waiting for a tap."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Text

from .base import Instant, Json, Words, required, scoped_table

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
)

outbox = scoped_table(
    "outbox",
    required("topic", BigInteger),
    required("at", Instant),
    required("outgoing", Words),
    Column("content", LargeBinary),
    required("parts_sent", Integer, 0),
    required("bulk", Boolean, False),  # gives way to answers
    Index(None, "scope", "topic"),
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
    Column("undo", Json),
    Column("undo_bytes", LargeBinary),  # the binary fields of the rows in `undo`, end to end
    required("shown", Boolean, False),
)

approvals = scoped_table(
    "approvals",
    required("at", Instant),
    required("tool", Text),
    required("arguments", Json),
    required("text", Words),
    Column("tap", BigInteger),  # the inbox id of the tap that settled it
)
