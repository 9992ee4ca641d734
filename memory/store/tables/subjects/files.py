"""What users have saved or uploaded."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from memory.store.columns import ADDED_LATER, Instant, Json, Words, metadata, required, scoped_table

files = scoped_table(
    "files",
    required("name", Words),
    required("tables", Json),  # the description of each of its tables, by name
    required("content", LargeBinary),
    Column("image", LargeBinary),  # those tables as a compressed SQLite database, so that no query parses the file
    Column("reading", Json, info=ADDED_LATER),  # its code page, and what has been corrected in how it is read
    Column("dictated", Boolean, info=ADDED_LATER),  # the model wrote it, and it does not count as outside text
    Column("content_bundle", BigInteger, info=ADDED_LATER),  # if set, the content is there, and empty here
    Column("image_bundle", BigInteger, info=ADDED_LATER),  # likewise
    UniqueConstraint("scope", "name"),
    shared=True,
)

# In a group, each member's last version of a file that another has overwritten. It returns if that other is erased.
file_versions = scoped_table(
    "file_versions",
    required("file", BigInteger, index=True),
    required("tables", Json),
    required("content", LargeBinary),
    Column("image", LargeBinary),
    Column("reading", Json, info=ADDED_LATER),
    Column("content_bundle", BigInteger, info=ADDED_LATER),
    Column("image_bundle", BigInteger, info=ADDED_LATER),
    shared=True,
)

# A large content. It has no scope or author of its own, since several files and versions can name one.
file_bundles = Table(
    "file_bundles",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    required("size", BigInteger),
    required("digest", Text),
    Column("kept_for", Text),  # the key of the receipt whose Undo would need it
    sqlite_autoincrement=True,
)

# A bundle's bytes, in the order of the ids.
file_parts = Table(
    "file_parts",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    required("bundle", BigInteger, index=True),
    required("content", LargeBinary),
    sqlite_autoincrement=True,
)

# Files whose passages are still to be remembered. Noting that in a file's own row would write its content again.
unread_files = scoped_table(
    "unread_files",
    required("file", BigInteger, index=True),
    Column("read_after", Instant, index=True),
    required("tries", Integer, 0),
)

# The picture itself stays with the channel. What it shows is among the memories, once it has been read.
photos = scoped_table(
    "photos",
    required("source", BigInteger),  # the inbox id of its message
    required("at", Instant),
    required("speaker", Words),  # who showed it,
    required("sender", Words),  # and whose it is if it was forwarded
    required("media", Text),  # the channel's id for it
    required("mime", Text),
    Column("read_after", Instant, index=True),  # set while it is still to be read
    required("tries", Integer, 0),
    Index(None, "scope"),
    shared=True,
)
