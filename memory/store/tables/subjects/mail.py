"""Users' mailboxes. No mail is stored."""

from sqlalchemy import Boolean, Column, Index, Integer, Text

from memory.store.columns import Instant, Json, Words, required, scoped_table

mailboxes = scoped_table(
    "mailboxes",
    required("host", Words),
    required("port", Integer),
    required("implicit_tls", Boolean),  # TLS from the first byte, in place of STARTTLS
    required("may_be_private", Boolean),  # the owner named it, and it was on a private network then
    required("username", Words),
    required("password", Text, info={"secret": True}),  # sealed
    required("cursor", Json),  # how far the watches have seen its inbox
    Column("trouble", Text),  # why it could not be opened the last time
    Column("trouble_at", Instant),  # when that began, or when a refused password was last tried
    required("told", Boolean, False),  # its user has heard of that
    Index(None, "scope"),
    on_buttons=True,
)
