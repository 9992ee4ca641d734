"""What users have saved or uploaded."""

from sqlalchemy import BigInteger, Column, LargeBinary, UniqueConstraint

from memory.store.columns import Json, Words, required, scoped_table

files = scoped_table(
    "files",
    required("name", Words),
    required("tables", Json),  # the description of each of its tables, by name
    required("content", LargeBinary),
    Column("image", LargeBinary),  # those tables as a compressed SQLite database, so that no query parses the file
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
    shared=True,
)
