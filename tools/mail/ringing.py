"""Checking one mailbox for its user's watches, and ringing for what is new."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from memory.store.database import Transaction
from tools.kit.child_process import HALF_MEGABYTES, in_child
from tools.kit.context import Context
from tools.kit.emails import ParsedEmail
from tools.kit.jobs import Origin, Runtime
from tools.kit.language import _
from tools.kit.messages import Outgoing
from tools.schedule.entry import Entry

from . import store
from .arrivals import News, look_for_news
from .message_ids import id_of
from .parsing import read_previews
from .sessions import in_mailbox
from .store import Mailbox
from .watches import search_for, watches_of

CHECK_SECONDS = 60
MOST_SINGLE_RINGS = 5  # More messages than this in one round share a ring.


class NewMail(NamedTuple):
    uid: int
    id: str
    email: ParsedEmail

    @property
    def lines(self) -> str:
        subject = self.email.subject or _("(no subject)")
        return f"✉️ {subject}\n{self.email.sender}".strip()

    @property
    def for_model(self) -> str:
        return f"id {self.id}, from {self.email.sender}: {self.email.subject}"


async def check_mailbox(runtime: Runtime, mailbox: Mailbox, entries: Sequence[Entry]) -> None:
    """Look for all the watches in one session, and commit the rings along with the cursor."""
    user = await runtime.load_addressee(runtime.db, mailbox.user)
    chat = runtime.chat_for(user.id, entries[0].topic)
    ctx = Context(runtime.services, user, chat, datetime.now(UTC), source=0, key="", scheduled=True)
    searches = [search_for(entry, mailbox) for entry in entries]
    work = partial(look_for_news, cursor=mailbox.cursor, searches=searches)
    news = await in_mailbox(ctx, mailbox, work, CHECK_SECONDS)
    if not news:
        return
    mails = await _read(mailbox, news)
    async with runtime.db.transaction(user.id) as tx:
        stored = await store.lock_if_unchanged(tx, mailbox)
        current = {entry.id: entry for entry in await watches_of(ctx, tx)}
        is_outdated = not stored or stored.cursor != mailbox.cursor or current.keys() != {each.id for each in entries}
        if is_outdated or not runtime.serves(user.id):
            return  # The next round starts from the same place.
        await store.save_cursor(tx, mailbox, news.cursor)
        origins = {uid: current[watch_ids[0]].origin for uid, watch_ids in news.watches_by_uid.items()}
        has_several = len(await store.mailboxes_of(ctx, tx)) > 1
        await _ring(runtime, tx, mails, origins, f"\n→ {mailbox.name}" if has_several else "")


async def _read(mailbox: Mailbox, news: News) -> list[NewMail]:
    if not news.newest:
        return []
    emails = await in_child(read_previews, [mail.content for mail in news.newest], megabytes=HALF_MEGABYTES)
    return [NewMail(mail.uid, id_of(mailbox, mail), email) for mail, email in zip(news.newest, emails, strict=True)]


async def _ring(
    runtime: Runtime, tx: Transaction, mails: Sequence[NewMail], origins: dict[int, Origin], ending: str
) -> None:
    """Ring for each message, or once for many. `origins` has all that matched, and `mails` the last of them."""
    if len(origins) <= MOST_SINGLE_RINGS:
        for mail in mails:
            event = f"A mail watch rang for this email: {mail.for_model}"
            await runtime.announce(tx, origins[mail.uid], Outgoing(mail.lines + ending), event, outside=True)
        return
    heading = _("New emails that you are watching for: {count}", count=len(origins))
    blocks = [heading + ending, *(mail.lines for mail in reversed(mails))]
    if len(origins) > len(mails):
        blocks.append(_("Ask me for the earlier ones."))
    event = "\n".join([f"A mail watch rang for {len(origins)} emails. The last:", *(mail.for_model for mail in mails)])
    await runtime.announce(tx, origins[max(origins)], Outgoing("\n\n".join(blocks)), event, outside=True)
