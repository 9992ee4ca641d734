"""What a user asks to have remembered, recalled or forgotten."""

from datetime import UTC
from typing import Any

from memory.facts import LONGEST_FACT, described, facts_kept_here, gist
from memory.forgetting import Target, find
from memory.index import profile
from memory.recall import Hit
from memory.store.database import Record
from memory.store.tables import memories

from .kit.approvals import WAITING, show_card
from .kit.changes import changing
from .kit.clock import iso
from .kit.context import Context
from .kit.errors import ToolError
from .kit.language import N_, _
from .kit.messages import Button
from .kit.tool import tool

MARK = "🧠"
MOST_SHOWN = 10


@tool(example=N_("Remember that I am allergic to peanuts."))
async def remember(ctx: Context, fact: str, replaces: str = "") -> dict[str, Any]:
    """Keep a lasting fact about the user.

    Args:
        fact: One sentence that stands alone.
        replaces: The #id or the words of a fact that this outdates.
    """
    if not 0 < len(fact := fact.strip()) <= LONGEST_FACT:
        raise ToolError(N_("A fact can have up to {count} characters."), count=LONGEST_FACT)
    async with changing(ctx) as change:
        change.guarded = True
        known = await change.tx.rows(facts_kept_here(ctx.viewer))
        own = [row for row in known if row.author == ctx.user.id]  # In a group, each member's "I" is someone else.
        old = next((row for row in known if str(row.id) == replaces.strip("# ")), None)
        if replaces and not old and not replaces.startswith("#"):
            old = described(own, replaces)
        if not (row := next((row for row in own if gist(row.text) == gist(fact)), None)):
            origin = {"speaker": ctx.user.name, "at": ctx.now.timestamp(), "source": ctx.source}
            row = await change.insert(memories, kind="fact", text=fact, profile=profile(fact), **origin)
        output, receipt = {"id": row.id}, f"{MARK} {row.text}"
        if old and old.id != row.id:
            await change.update(memories, old, ended=ctx.now.timestamp())
            receipt += "\n" + _("In place of: {fact}", fact=old.text)
        if replaces:
            output["replaced"] = old.text if old else "Nothing: no fact of this chat matches."
        return change.done(output, receipt)


@tool(example=N_("What did I tell you about the boiler?"), status=N_("Searching my memory"))
async def recall(ctx: Context, query: str) -> list[dict[str, Any]]:
    """Search facts and past conversations for what <memories> lacks.

    Args:
        query: Likely words. May name a day or month.
    """
    return [
        {"id": hit.id, "kind": hit.kind, "at": iso(hit.at, ctx.user.zone), "by": hit.speaker, "text": hit.text}
        | ({"true_until": iso(hit.ended, ctx.user.zone)} if hit.ended else {})
        for hit in await search(ctx, query)
    ]


@tool(example=N_("Forget my locker code."))
async def forget(ctx: Context, words: str) -> str:
    """Remove something from memory for good. The user sees the matches and confirms.

    Args:
        words: A few words that it contains.
    """
    if not (found := await find(ctx.db, ctx.viewer, words)):
        found = await search(ctx, words, 1)
    if not found:
        raise ToolError(N_("I remember nothing like that."))
    target = await Target.of(ctx.db, ctx.viewer, words, (hit.id for hit in found))
    going: list[Hit | Record] = [*found, *await target.repeats(ctx.db, ctx.viewer)]
    lines = [f"• {excerpt(each.text)}" for each in going[:MOST_SHOWN]]
    lines += [_("More like these: {count}", count=len(going) - MOST_SHOWN)] if going[MOST_SHOWN:] else []
    question = _("Forget this, and every message that repeats it? There is no Undo.")
    async with changing(ctx, acts=False) as change:
        arguments = {"words": words, "ids": [hit.id for hit in found]}
        # Its button is a command's, since forgetting stops running turns and so cannot be a tool's work.
        await show_card(change, "forget", arguments, "\n".join([question, "", *lines]), Button(_("Forget"), "forget"))
        return change.done(WAITING)


async def search(ctx: Context, words: str, limit: int = MOST_SHOWN) -> list[Hit]:
    return await ctx.services.memory.search(ctx.viewer, words, ctx.now.astimezone(ctx.user.zone or UTC), limit)


def excerpt(text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[:limit] + "…"
