"""/start."""

from bot.request import Request
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _


@command("start", N_("What I am, and who can read what you write"))
async def start(request: Request) -> Reply:
    greeting = _(
        "Hello! I am Scrubjay, your assistant. Write to me as you would to a person: I remember what you tell "
        "me, set reminders, keep your calendar and look things up. /help lists the commands."
    )
    readers = _("What you write here can be read by whoever hosts this bot, and by the provider of its model.")
    if request.runtime.settings.gemini_api_key:
        readers += " " + _("That is Google, which may use it to improve its products.")
    paragraphs = [greeting, readers]
    if request.is_owner_in_private:
        paragraphs.append(_("You are my owner. /invite lets someone else in."))
    return "\n\n".join(paragraphs)
