"""Seeing and adding to what is remembered."""

from sqlalchemy import select

from memory.store.tables import memories
from tools.facts import remember
from tools.kit.language import N_, _

from .kit import Reply, Request, command


@command("remember", N_("Keep a fact"), usage=N_("Tell me what to keep: /remember I am allergic to peanuts"))
async def remember_(request: Request) -> Reply:
    await remember(request.ctx, request.text)
    return None


@command("memories", N_("See what I remember"))
async def show_memories(request: Request) -> Reply:
    facts = select(memories.c.text).where(request.ctx.sees(memories), memories.c.kind == "fact")
    rows = await request.ctx.db.rows(facts.order_by(memories.c.id.desc()).limit(50))
    return "\n".join(f"• {row.text}" for row in rows) or _("I have no facts yet. /remember adds one.")
