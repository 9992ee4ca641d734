"""/new."""

from bot.agent.chats import begin_conversation
from bot.request import Request
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _


@command("new", N_("Start a fresh conversation"))
async def new(request: Request) -> Reply:
    await begin_conversation(request.ctx, request.entry.queued)
    return _("A fresh conversation. I still have my memories.")
