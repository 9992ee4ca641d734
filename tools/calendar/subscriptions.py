"""Following a calendar at an iCal address, and ending that."""

import re
import time

from tools.kit.changes import ADDED_BY, REMOVED_BY, changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.fetch import NOT_AN_ADDRESS
from tools.kit.language import N_, _

from . import feed_store
from .backends.protocol import Changes
from .backends.subscription import Subscription
from .rows import Feed

MOST_SUBSCRIPTIONS = 10
LONGEST_URL = 2000


async def subscriptions(ctx: Context) -> list[Feed]:
    return [feed for feed in await feed_store.feeds_in_sight(ctx) if not feed.kind]


async def subscribe(ctx: Context, address: str) -> None:
    """Have the context's space follow a calendar."""
    url = re.sub(r"(?i)^webcals?://", "https://", address.strip("<>"))
    if not url or len(url) > LONGEST_URL:
        raise ToolError(NOT_AN_ADDRESS)
    followed_urls = [feed.url for feed in await subscriptions(ctx.within(ctx.space))]
    if len(followed_urls) >= MOST_SUBSCRIPTIONS:
        raise ToolError(N_("The most subscriptions that I keep is {count}."), count=MOST_SUBSCRIPTIONS)
    if url in followed_urls:
        raise ToolError(N_("You follow that calendar already."))
    began = time.time()
    state, batches = await Subscription(url).download()
    async with changing(ctx) as change:
        feed = await feed_store.insert_subscription(change, url)
        count = 0
        for events in batches:
            await feed_store.save_changes(change.tx, feed, Changes(events), written=began)
            count += len(events)
        await feed_store.note_synced(change.tx, feed, state, began)
        receipt = "📅 " + _("Subscription to a calendar. Events: {count}", count=count)
        await change.tell_group(ADDED_BY, receipt)
        if not ctx.viewer.private:
            receipt += "\n" + _("Everyone here can read that address. If it is a secret, delete your message.")
        change.done(None, receipt)


async def unsubscribe(ctx: Context, feed_id: int) -> None:
    """End a subscription. There is no Undo, whose record would keep the secret address."""
    feed = next((feed for feed in await subscriptions(ctx) if feed.id == feed_id), None)
    if not feed:
        raise ToolError(N_("That subscription has ended already."))
    async with changing(ctx) as change:
        await feed_store.delete_feed(change, feed)
        await change.tell_group(REMOVED_BY, _("The subscription and its events"))
        change.done(None, "🗑 " + _("The subscription and its events"))
