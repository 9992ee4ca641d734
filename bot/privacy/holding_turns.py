"""Keeping turns out of some chats while words are removed from them, since a turn stores its prompt when it ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from bot.delivery.inbox import Entry
from bot.request import Request


@asynccontextmanager
async def without_turns(request: Request, scopes: set[int], is_stopped: Callable[[Entry], bool]) -> AsyncIterator[None]:
    """Run the block while no turn runs in these chats.

    The running turns that match `is_stopped` are stopped, as are the asker's own earlier messages that match it. Any
    other running turn is waited for, and any other waiting message waits on.
    """
    dispatcher = request.runtime.dispatcher
    with dispatcher.holding(scopes):
        running = [entry for entry in dispatcher.turns() if dispatcher.is_held(entry)]
        own = [entry for entry in dispatcher.waiting() if entry.incoming.user == request.ctx.user.id]
        earlier = [entry for entry in own if entry.id < request.entry.id and dispatcher.is_held(entry)]
        await dispatcher.end([entry for entry in (*running, *earlier) if is_stopped(entry)])
        while any(not entry.finished.is_set() and entry in dispatcher.turns() for entry in running):
            await asyncio.sleep(0.05)
        yield
