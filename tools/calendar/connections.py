"""Connected calendars as their users manage them: their state, their space, and which one takes new events."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from tools.kit.accounts import ShownAccount
from tools.kit.buttons import ButtonData
from tools.kit.changes import ADDED_BY, REMOVED_BY, changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Button
from tools.kit.spaces import tag
from tools.kit.times import show

from . import feed_store
from .rows import GOOGLE, Feed
from .syncing import feeds_in_sight, name_of, show_staleness, show_unreadable, sync

MOST_CONNECTED = 20  # for each user


@dataclass(frozen=True)
class Disconnect(ButtonData):
    action = "disconnect_calendar"
    feed_id: int


@dataclass(frozen=True)
class TakeNewEvents(ButtonData):
    action = "choose_calendar"
    feed_id: int


@dataclass(frozen=True)
class MoveCalendar(ButtonData):
    action = "move_calendar"
    feed_id: int
    space: int


async def connected(ctx: Context) -> list[Feed]:
    return [feed for feed in await feeds_in_sight(ctx) if feed.kind]


async def find_connected(ctx: Context, feed_id: int) -> Feed:
    for feed in await connected(ctx):
        if feed.id == feed_id:
            return feed
    raise ToolError(N_("That calendar is no longer connected here."))


def home_of_new_events(feeds: list[Feed], space: int) -> Feed | None:
    """The calendar that takes a space's new events: the last one chosen, and else the first one connected."""
    writable = [feed for feed in feeds if feed.scope == space and not feed.read_only]
    return max(writable, key=lambda feed: (feed.chosen or 0, -feed.id), default=None)


def require_room_for(own: list[Feed], count: int) -> None:
    if len(own) + count > MOST_CONNECTED:
        problem = N_("You can connect up to {count} calendars. Give one calendar's own address, or see /accounts.")
        raise ToolError(problem, count=MOST_CONNECTED)


async def sync_and_describe(ctx: Context, feeds: list[Feed]) -> list[str]:
    """Sync these calendars to the end, and return the state of each."""

    async def sync_one(feed: Feed) -> None:
        with suppress(ToolError):  # Its state says so.
            await sync(ctx.services, feed, is_watched=feed.author == ctx.user.id)

    await asyncio.gather(*map(sync_one, feeds))
    wanted = {feed.id for feed in feeds}
    current = await connected(ctx)
    return ["\n".join(_lines(ctx, feed, current)) for feed in current if feed.id in wanted]


def connected_receipt(states: list[str]) -> str:
    return "\n\n".join(["✅ " + _("Connected."), *states, _("/calendar shows it, and /accounts manages it.")])


async def shown_accounts(ctx: Context, kind: str) -> list[ShownAccount]:
    feeds = await connected(ctx)
    return [ShownAccount(_lines(ctx, feed, feeds), _buttons(ctx, feed, feeds)) for feed in feeds if feed.kind == kind]


async def disconnect(ctx: Context, feed_id: int) -> None:
    feed = await find_connected(ctx, feed_id)
    if feed.is_from_settings:
        raise ToolError(N_("That calendar is set by CALDAV_URL."))
    async with changing(ctx) as change:
        await feed_store.delete_feed(change, feed)
        await change.tell_group(REMOVED_BY, _label(feed))
        receipt = _("Disconnected: {name}", name=name_of(feed)) + "\n" + _("Its events stay where they are kept.")
        if feed.kind == GOOGLE:
            receipt += " " + _("You can also stop sharing it with me, in Google Calendar.")
        change.done(None, f"🔌 {receipt}")


async def take_new_events(ctx: Context, feed_id: int) -> None:
    feed = await find_connected(ctx, feed_id)
    async with changing(ctx) as change:
        await feed_store.update_feed(change.tx, feed, chosen=time.time())
        await feed_store.note_space_of(change, feed)
        change.done(None, f"{_label(feed)}\n{_('New events go here.')}")


async def move(ctx: Context, feed_id: int, space: int) -> None:
    """Move one of the user's calendars to another of their spaces."""
    feed = await find_connected(ctx, feed_id)
    space = ctx.db.scope_now(space)
    if space not in _other_spaces(ctx, feed):
        raise ToolError(N_("That calendar cannot be moved there now. /accounts shows where it is."))
    if any(other.url == feed.url for other in await feed_store.feeds_in_sight(ctx.within(space))):
        raise ToolError(N_("That calendar is connected there already."))
    async with changing(ctx) as change:
        await feed_store.note_space_of(change, feed)
        await change.tell_group(REMOVED_BY, _label(feed))
        change.other_space = None
        await feed_store.move_feed(change, feed, space)
        await feed_store.note_space_of(change, feed)
        await change.tell_group(ADDED_BY, _label(feed))
        if space == ctx.user.id:
            effect = _("Only you see its events now.")
        else:
            effect = _("Everyone in that group now sees and changes its events.")
        change.done(None, f"{_label(feed)}\n{effect}")


def _label(feed: Feed) -> str:
    service = "Google" if feed.kind == GOOGLE else "CalDAV"
    name = name_of(feed)
    return f"📅 {name}" if name == service else f"📅 {name} ({service})"


def _lines(ctx: Context, feed: Feed, feeds: list[Feed]) -> list[str]:
    lines = [_label(feed) + tag(ctx.title_of(feed.scope))]
    if feed.tried > feed.fetched or not feed.fetched:
        lines.append(f"⚠️ {show_staleness(ctx, feed)}")
    else:
        lines.append(_("Up to date as of {time}.", time=show(feed.fetched, ctx.user.zone)))
    if feed.read_only:
        lines.append(_("I may only read it."))
    if feed == home_of_new_events(feeds, feed.scope):
        lines.append(_("New events go here."))
    if feed.is_from_settings:
        lines.append(_("That calendar is set by CALDAV_URL."))
    if feed.unreadable:
        lines.append(f"⚠️ {show_unreadable(feed)}")
    return lines


def _buttons(ctx: Context, feed: Feed, feeds: list[Feed]) -> list[Button]:
    buttons = []
    if not feed.read_only and feed != home_of_new_events(feeds, feed.scope):
        buttons.append(TakeNewEvents(feed.id).button(_("Put new events here")))
    for space in _other_spaces(ctx, feed):
        label = _("Make it private") if space == ctx.user.id else _("Move to {group}", group=ctx.title_of(space))
        buttons.append(MoveCalendar(feed.id, space).button(label))
    if not feed.is_from_settings:
        buttons.append(Disconnect(feed.id).button(_("Disconnect")))
    return buttons


def _other_spaces(ctx: Context, feed: Feed) -> list[int]:
    """Where a calendar can be moved: only by whoever connected it, from their private chat."""
    if feed.author != ctx.user.id or not ctx.viewer.private or feed.is_from_settings:
        return []
    return [space for space in (ctx.user.id, *ctx.household.groups) if space != feed.scope]
