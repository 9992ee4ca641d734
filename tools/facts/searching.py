"""Searching the memory of the chat that asks."""

from datetime import UTC

from memory.recall import Hit
from tools.kit.context import Context

MOST_SHOWN = 10


async def search(ctx: Context, words: str, limit: int = MOST_SHOWN, *, by_meaning: bool = True) -> list[Hit]:
    now = ctx.now.astimezone(ctx.user.zone or UTC)
    return await ctx.services.memory.search(ctx.viewer, words, now, limit, by_meaning=by_meaning)
