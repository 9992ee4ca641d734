"""Writing an edit of one event to the server of a connected calendar, and taking it back."""

import re
import time
from dataclasses import replace
from typing import TypeVar

from memory.json_types import JsonObject
from tools.kit.changes import CHANGED, Change, changing, digest_of, refuse_if_muted
from tools.kit.context import Card, Context
from tools.kit.errors import ToolError
from tools.kit.exposure import Exposure, Stakes
from tools.kit.guarding import guard
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import tag

from . import feed_store, store
from .backends.protocol import Busy, Changes, Unreachable
from .connections import find_connected
from .google_items import essence_of
from .rows import Feed, FeedEvent, ParsedEvent, ServerEvent, StoredEvent
from .servers import open_backend
from .syncing import feed_lock, name_of, sync
from .writing import Edit, card_basis

Output = TypeVar("Output")
UNCONFIRMED = N_("The calendar server did not confirm that. Look at the calendar before you try again.")
# A server may rewrite these by itself, and an Undo raises the first.
BOOKKEEPING_LINE = re.compile(r"(?m)^(SEQUENCE|LAST-MODIFIED|CREATED)[;:].*\n")


async def write_to_server(ctx: Context, edit: Edit[Output], feed: Feed) -> ToolResult[Output]:
    """Write to the server, and only then to the copy here, along with the receipt."""
    first_line, line_break, rest = edit.receipt.partition("\n")
    receipt = f"{first_line}\n🔗 {name_of(feed)}{line_break}{rest}"
    await refuse_if_muted(ctx, ctx.db)
    stakes = Stakes(overwritten=int(bool(edit.old)), crosses=feed.scope not in (ctx.chat.id, ctx.user.id))
    card_text = receipt.replace("\n", tag(ctx.title_of(feed.scope)) + "\n", 1)
    await guard(ctx, ctx.db, stakes, Card(card_text, card_basis(edit)))
    old = _on_server(edit.old)
    if edit.old:
        await store.note_unfinished_write(ctx, edit.old)
    async with feed_lock(feed):
        written = await _send(ctx, feed, old, edit.new)
        outside = ctx.writes_outside_text or bool(edit.old and edit.old.outside)
        # It has been guarded above, and is only counted here.
        async with changing(replace(ctx, card=None, exposure=Exposure())) as change:
            change.stakes.overwritten = stakes.overwritten
            ids = await feed_store.save_changes(
                change.tx, feed, _changes(old, written), written=ctx.now.timestamp(), outside=outside
            )
            await _note_for_undo(change, feed, old, written)
            await change.tell_group(edit.told_as, edit.line)
            event_id = ids.get(written.href, 0) if written else 0
            return change.done(edit.output_for(event_id), receipt, outside=edit.outside)


async def undo_on_server(ctx: Context, record: JsonObject) -> None:
    """Bring an event back to what it was before a write, unless it has changed since."""
    feed = await find_connected(ctx, record["feed"])
    await sync(ctx.services, feed, is_watched=feed.author == ctx.user.id)
    before = ServerEvent(record["href"], None, record["ical"], record["items"]) if record["existed"] else None
    async with feed_lock(feed):
        current = _on_server(await feed_store.event_at(ctx.db, feed, record["href"]))
        if _fingerprint(current) == _fingerprint(before):  # It was undone before a kill.
            return
        if _fingerprint(current) != record["after"]:
            raise ToolError(CHANGED)
        async with open_backend(ctx.services, feed) as backend:
            written = await backend.write(current, before)
        async with ctx.db.transaction() as tx:
            await feed_store.save_changes(tx, feed, _changes(current, written), written=time.time())


async def _send(ctx: Context, feed: Feed, old: ServerEvent | None, new: ParsedEvent | None) -> FeedEvent | None:
    async with open_backend(ctx.services, feed) as backend:
        draft = await backend.draft(old, new) if new else None
        try:
            return await backend.write(old, draft)
        except Busy:
            raise
        except Unreachable:
            raise ToolError(UNCONFIRMED) from None
        except ToolError:
            await store.drop_unfinished_write(ctx.db, ctx.key)  # So that another try starts from the event as it is.
            raise


async def _note_for_undo(change: Change, feed: Feed, old: ServerEvent | None, written: FeedEvent | None) -> None:
    after = ServerEvent(written.href, written.etag, written.event.ical, written.items) if written else None
    event = after or old
    assert event
    record = {
        "feed": feed.id,
        "author": feed.author,
        "href": event.href,
        "existed": bool(old),
        "ical": old.ical if old else "",
        "items": old.items if old else None,
        "after": _fingerprint(after),
    }
    await feed_store.note_space_of(change, feed)
    await store.finish_write(change, record)


def _on_server(event: StoredEvent | None) -> ServerEvent | None:
    if not event:
        return None
    assert event.href  # Every event of a connected calendar has one.
    return ServerEvent(event.href, event.etag, event.ical, event.google_items)


def _changes(old: ServerEvent | None, written: FeedEvent | None) -> Changes:
    if written:
        return Changes([written])
    return Changes(gone={old.href} if old else set())


def _fingerprint(event: ServerEvent | None) -> str | None:
    if not event:
        return None
    if event.items:
        return digest_of({"items": essence_of(event.items)})
    return digest_of({"lines": sorted(BOOKKEEPING_LINE.sub("", event.ical).splitlines())})
