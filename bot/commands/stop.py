"""/stop, which is also what the stop button of a draft arrives as."""

from bot.delivery.inbox import Entry
from bot.request import Request
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _


@command("stop", N_("Stop the answer that I am working on"))
async def stop(request: Request) -> Reply:
    draft = None
    if request.text.isdecimal() and not request.message_id:  # The button has no message, and names its turn.
        draft = int(request.text)

    def is_meant(entry: Entry) -> bool:
        here = request.runtime.chat_for(*entry.incoming.chat) == request.ctx.chat
        return here and entry.id < request.entry.id and draft in (None, entry.id)

    stopped = await request.runtime.dispatcher.stop(is_meant)
    if stopped or draft:
        return None
    return _("I am not working on anything.")
