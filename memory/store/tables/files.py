"""What users have saved or uploaded."""

from sqlalchemy import LargeBinary, UniqueConstraint

from .base import Words, required, scoped_table

files = scoped_table(
    "files", required("name", Words), required("content", LargeBinary), UniqueConstraint("scope", "name")
)
