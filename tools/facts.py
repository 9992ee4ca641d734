"""What a user asks to have remembered."""

from typing import Any

from memory.store.tables import memories

from .kit.changes import changing
from .kit.context import Context
from .kit.errors import ToolError
from .kit.language import N_
from .kit.tool import tool

LONGEST = 1000


@tool(example=N_("Remember that I am allergic to peanuts."))
async def remember(ctx: Context, fact: str) -> dict[str, Any]:
    """Keep a lasting fact about the user.

    Args:
        fact: One sentence that stands alone.
    """
    if not 0 < len(fact := fact.strip()) <= LONGEST:
        raise ToolError(N_("A fact can have up to {count} characters."), count=LONGEST)
    async with changing(ctx) as change:
        change.guarded = True
        row = await change.insert(memories, kind="fact", text=fact, speaker=ctx.user.name, at=ctx.now.timestamp())
        return change.done({"id": row.id}, f"🧠 {row.text}")
