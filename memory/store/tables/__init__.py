"""Every table. A change here needs a migration: see CONTRIBUTING.md."""

from .agenda import list_items, schedule
from .base import metadata
from .calendar import events, feeds
from .files import files
from .people import chats, invitations, marks, usage, users
from .recall import memories
from .talk import approvals, inbox, outbox, receipts, turns

__all__ = [
    "approvals",
    "chats",
    "events",
    "feeds",
    "files",
    "inbox",
    "invitations",
    "list_items",
    "marks",
    "memories",
    "metadata",
    "outbox",
    "receipts",
    "schedule",
    "turns",
    "usage",
    "users",
]
