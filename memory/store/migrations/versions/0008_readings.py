"""How each file is read, and a receipt's own buttons"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for table in ("files", "file_versions"):
        op.add_column(table, sa.Column("reading", sa.JSON(none_as_null=True)))
    op.add_column("receipts", sa.Column("buttons", sa.JSON(none_as_null=True)))
