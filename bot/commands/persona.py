"""/persona."""

from bot.agent.chats import set_persona
from bot.request import Request
from tools.kit.changes import changing
from tools.kit.commands import Reply, command
from tools.kit.errors import ToolError
from tools.kit.language import N_, _

LONGEST_PERSONA = 2000
NO_PERSONA = N_("I have no persona in this chat.")


@command("persona", N_("Set my role, rules and answer format here"))
async def persona(request: Request) -> Reply:
    text = request.text
    if text.lower() in ("", "show"):
        current = f"🎭 {request.persona}" if request.persona else _(NO_PERSONA)
        usage = _("To set one: /persona A patient maths tutor. Give hints, not answers.\nTo remove it: /persona reset")
        return f"{current}\n\n{usage}"
    if len(text) > LONGEST_PERSONA:
        raise ToolError(N_("A persona can have up to {count} characters."), count=LONGEST_PERSONA)
    if text.lower() in ("reset", "off", "clear", "none"):
        text = ""
    async with changing(request.ctx) as change:
        stored = await set_persona(change, text)
        change.done(None, f"🎭 {stored or _(NO_PERSONA)}")
    return None
