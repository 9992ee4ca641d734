"""/why."""

import json

from sqlalchemy import select

from bot.agent import history
from bot.request import Request
from memory.store.tables import turns
from tools.facts.tools import excerpt
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _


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
