"""Searching the memory of the chat that asks."""

from datetime import UTC

from memory.hits import Hit
from memory.store.scope import Viewer
from tools.kit.context import Context

MOST_SHOWN = 10


def viewer_of(ctx: Context) -> Viewer:
    """Whose memories a call means: all that the chat sees, or those of the space that it named."""
    if not ctx.named_space:
        return ctx.viewer
    if ctx.space == ctx.chat.id:
        return ctx.viewer.within([])
    return Viewer(ctx.user.id, ctx.space)


async def search(ctx: Context, words: str, limit: int = MOST_SHOWN, *, by_meaning: bool = True) -> list[Hit]:
    now = ctx.now.astimezone(ctx.user.zone or UTC)
    return await ctx.services.memory.search(viewer_of(ctx), words, now, limit, by_meaning=by_meaning)
