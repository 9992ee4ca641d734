"""Seeing, adding to and taking from what is remembered."""

import json
from datetime import UTC, datetime

from sqlalchemy import func, select

from memory.facts import current_facts
from memory.recall import Hit
from memory.store.tables import turns
from tools.facts import MARK, excerpt, remember, search
from tools.forgetting import forget
from tools.kit.clock import show_day
from tools.kit.context import Context
from tools.kit.language import N_, _

from ..agent import history
from ..messages import Outgoing
from .kit import Reply, Request, button, command
from .pages import page_of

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
    return await _page(request.ctx, int(request.text), request.incoming.message)


@command("why", N_("See what went into my last answer"))
async def why(request: Request) -> Reply:
    ctx = request.ctx
    answers = select(turns.c.trace).where(ctx.sees(turns), turns.c.topic == ctx.chat.topic, turns.c.source.is_not(None))
    if not (trace := await ctx.db.value(answers.order_by(turns.c.id.desc()).limit(1))):
        return _("I have no record of an answer in this chat.")
    turn = history.TURN.validate_json(trace)
    lines = [_("What I recalled:") if turn.recalled else _("I recalled nothing."), *turn.recalled, ""]
    calls = [call for step in turn.steps for call in step.calls]
    lines.append(_("The tools that I used:") if calls else _("I used no tools."))
    for call in calls:
        shown = (call.arguments, call.result and call.result.response)
        arguments, result = (excerpt(json.dumps(value, ensure_ascii=False), 700) for value in shown)
        lines.append(f"🔧 {call.name} {arguments}\n→ {result}")
    return "\n".join(lines)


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
