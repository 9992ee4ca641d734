"""Seeing, adding to and taking from what is remembered."""

from datetime import UTC, datetime

from sqlalchemy import func, select

from memory.facts import current_facts
from memory.recall import Hit
from tools.kit.buttons import button
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.paging import page_of
from tools.kit.times import show_day

from .forgetting import forget
from .tools import MARK, excerpt, remember, search

PAGE = 15


@command("remember", N_("Keep a fact"), usage=N_("Tell me what to keep: /remember I am allergic to peanuts"))
async def remember_(request: Request) -> Reply:
    await remember(request.ctx, request.text)
    return None


@command("forget", N_("Remove something from my memory"), usage=N_("Tell me what to forget: /forget locker code"))
async def forget_(request: Request) -> Reply:
    await forget(request.ctx, request.text)
    return None


@command("memories", N_("See or search what I remember"))
async def show_memories(request: Request) -> Reply:
    if not request.text:
        return await _page(request.ctx, 0)
    lines = [_line(request.ctx, hit) for hit in await search(request.ctx, request.text)]
    return "\n".join(lines) or _("I remember nothing like that.")


@button("memories")
async def turn_page(request: Request) -> Reply:
    return await _page(request.ctx, int(request.text), request.message_id)


async def _page(ctx: Context, start: int, message: int | None = None) -> Outgoing:
    facts = current_facts(ctx.viewer)
    if not (count := await ctx.db.value(select(func.count()).select_from(facts.subquery()))):
        return Outgoing(_("I have no facts yet. /remember adds one."), edit=message)
    page, arrows = page_of(range(count), start, PAGE, "memories:")
    rows = await ctx.db.rows(facts.offset(min(page.values())).limit(PAGE))
    lines = [_line(ctx, Hit(row.id, row.kind, row.text, row.speaker, row.at)) for row in rows]
    lines += ["", f"{min(page)}–{max(page)} / {count}"] if arrows else []
    return Outgoing("\n".join(lines), arrows, edit=message)


def _line(ctx: Context, hit: Hit) -> str:
    zone = ctx.user.zone
    days = [show_day(datetime.fromtimestamp(at, zone or UTC), zone) for at in (hit.at, hit.ended) if at is not None]
    who = f"{hit.speaker}, " if hit.speaker and not (ctx.viewer.private and hit.speaker == ctx.user.name) else ""
    sign = {"fact": MARK, "said": "💬", "answer": "🤖"}[hit.kind]
    return f"{sign} {hit.text if hit.kind == 'fact' else excerpt(hit.text)} ({who}{' – '.join(days)})"
