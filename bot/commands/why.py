"""/why."""

import json

from bot.agent import history
from bot.request import Request
from tools.facts.display import excerpt
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _

LONGEST_VALUE = 700


@command("why", N_("See what went into my last answer"))
async def why(request: Request) -> Reply:
    ctx = request.ctx
    turn = await history.last_trace(ctx.db, ctx.viewer, ctx.chat.topic)
    if not turn:
        return _("I have no record of an answer in this chat.")
    lines = [_("What I recalled:") if turn.recalled else _("I recalled nothing.")]
    lines += [*turn.recalled, ""]
    calls = turn.calls
    lines.append(_("The tools that I used:") if calls else _("I used no tools."))
    for call in calls:
        response = call.result.response if call.result else None
        lines.append(f"🔧 {call.name} {_as_json(call.arguments)}\n→ {_as_json(response)}")
    return "\n".join(lines)


def _as_json(value: object) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False), LONGEST_VALUE)
