"""Connecting a CalDAV account from the chat."""

from tools.kit.accounts import Login, read_login
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.hosts import look_up
from tools.kit.language import N_, _
from tools.kit.sealing import seal

from . import feed_store
from .backends.caldav_discovery import FoundCalendar, find_calendars, read_address
from .backends.webdav import Reach, Session
from .connections import connected_receipt, require_room_for, sync_and_describe
from .rows import CALDAV, Feed

STEPS = N_(
    "1. Make an app password, which is a password for me alone.\n"
    "iCloud: account.apple.com → Sign-In and Security → App-Specific Passwords.\n"
    "Fastmail: Settings → Privacy & Security → Manage app passwords, with access to Calendars.\n"
    "Nextcloud: Settings → Security → Create new app password.\n\n"
    "2. Send me one line, with your own address and that password:\n"
    "/connect caldav icloud you@icloud.com PASSWORD\n"
    "In place of icloud, write fastmail or your server's address.\n\n"
    "3. I delete that message at once, and connect all your calendars there. "
    "In /accounts you can then disconnect some, or move one to a group."
)


def steps(ctx: Context) -> str:
    return _(STEPS)


async def connect(ctx: Context, argument: str) -> None:
    """Connect every calendar that a login leads to. One that is connected already gets the new password."""
    login = read_login(argument)
    url = read_address(login.address)
    settings = ctx.services.settings
    named_host = await look_up(settings, url.raw_host.decode(), may_be_private=ctx.user.is_owner)
    # A public server must not lead even the owner's password into the host's own network.
    reach = Reach(private=ctx.user.is_owner and named_host.is_private)
    async with Session(settings, login, reach) as session:
        found = await find_calendars(session, url)
    feeds = await _store(ctx, found, login, reach)
    states = await sync_and_describe(ctx, feeds)
    async with changing(ctx) as change:
        change.done(None, connected_receipt(states), outside=True)


async def _store(ctx: Context, found: list[FoundCalendar], login: Login, reach: Reach) -> list[Feed]:
    password = seal(ctx.services.settings, login.password)
    columns: dict[str, str | bool | None] = {"username": login.username, "password": password}
    columns["may_be_private"] = reach.private
    feeds = []
    async with ctx.db.transaction(ctx.space) as tx:
        own = await feed_store.connected_by(tx, ctx.user.id)
        by_url = {feed.url: feed for feed in own}
        names = dict(found)
        require_room_for(own, len(names.keys() - by_url.keys()))
        for url in names:
            feed = by_url.get(url)
            if feed:
                await feed_store.update_feed(tx, feed, **columns)
            else:
                feed = await feed_store.insert_connected(tx, ctx.space, ctx.user.id, kind=CALDAV, url=url, **columns)
            feeds.append(feed)
    return feeds
