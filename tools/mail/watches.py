"""Mail watches: entries on the schedule that ring for each new message that matches, in any of a user's inboxes."""

import asyncio
from dataclasses import asdict, dataclass
from typing import Self

from memory.store.database import Reader, Transaction
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import _
from tools.kit.results import ToolResult
from tools.schedule import api as schedule
from tools.schedule.display import ShownEntry
from tools.schedule.entry import Entry

from . import store
from .arrivals import Cursor, Search, cursor_at_end
from .queries import criteria_of, tidy
from .sessions import in_mailbox
from .store import Mailbox
from .troubles import MailTrouble

MAIL_WATCH = "mail_watch"  # The name of the kind, which jobs.py registers.
START_SECONDS = 20


@dataclass(frozen=True)
class Watch:
    """The details of a watch's entry."""

    query: str
    starts: dict[str, list[int]]  # By a mailbox's id, its inbox's validity and last UID when the watch was set.

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry.data.details["query"], entry.data.details["starts"])


async def add_watch(ctx: Context, query: str) -> ToolResult[ShownEntry]:
    ctx.refuse_if_scheduled()
    query = tidy(query)
    criteria_of(query)  # A bad query is refused now, not in each round.
    ends = await _ends_of_inboxes(ctx)
    starts = {str(mailbox_id): [end.validity, end.last_uid] for mailbox_id, end in ends.items()}
    async with changing(ctx) as change:
        others = await watches_of(ctx, change.tx)
        if any(Watch.of(other).query.casefold() == query.casefold() for other in others):
            raise ToolError("That is being watched already.")
        mailboxes = await store.mailboxes_of(ctx, change.tx)
        if not mailboxes:
            raise ToolError("The user has no mailbox. /connect adds one.")
        for mailbox in mailboxes:
            if not others and mailbox.id in ends:  # With no watch, its cursor has stood still.
                await store.save_cursor(change.tx, mailbox, ends[mailbox.id])
        text = _("Watching your mail for: {query}", query=query) if query else _("Watching all new mail")
        return await schedule.add(change, MAIL_WATCH, text, details=asdict(Watch(query, starts)))


async def watches_of(ctx: Context, reader: Reader) -> list[Entry]:
    return await schedule.list_entries(ctx, reader, MAIL_WATCH)


async def end_watches(ctx: Context, tx: Transaction) -> list[Entry]:
    """Delete the user's watches, with no Undo, and return them."""
    entries = await watches_of(ctx, tx)
    for entry in entries:
        await schedule.take_untimed(tx, entry)
    return entries


def search_for(entry: Entry, mailbox: Mailbox) -> Search:
    watch = Watch.of(entry)
    validity, after_uid = watch.starts.get(str(mailbox.id), [0, 0])
    return Search(entry.id, criteria_of(watch.query), validity, after_uid)


async def _ends_of_inboxes(ctx: Context) -> dict[int, Cursor]:
    """Where each of the user's inboxes ends now, by its mailbox's id. Raises a MailTrouble if none can be opened."""
    mailboxes = await store.mailboxes_of(ctx, ctx.db)
    ends = {}
    troubles = []

    async def find_end(mailbox: Mailbox) -> None:
        try:
            ends[mailbox.id] = await in_mailbox(ctx, mailbox, cursor_at_end, START_SECONDS)
        except MailTrouble as trouble:
            troubles.append(trouble)

    await asyncio.gather(*map(find_end, mailboxes))
    if troubles and not ends:
        raise troubles[0]
    return ends
