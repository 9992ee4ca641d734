"""/start."""

from bot.request import Request
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _, command_suffix

FOR_OWNER = N_(
    "You are my owner. To set up a family, send each person a link from /invite, and add me to a group with them. "
    "You then share its lists, calendar, reminders and memory, here too.\n"
    "I answer and ring only while my program is running, so keep it on a machine that stays on."
)
FOR_MEMBER = N_(
    "In a group with me, your family shares lists, a calendar, reminders and memory, which you can use here too. "
    "What you add here stays private unless you say otherwise.\n"
    "I answer and ring only while my owner keeps my program running."
)


@command("start", N_("What I am, and who can read what you write"))
async def start(request: Request) -> Reply:
    if not request.ctx.viewer.private:
        return _greeting_for_group()
    greeting = _(
        "Hello! I am Scrubjay, your assistant. Write to me as you would to a person: I remember what you tell "
        "me, set reminders, keep your calendar and look things up. /tools has examples, and /help the commands."
    )
    readers = _("What you write here can be read by whoever hosts this bot, and by the provider of its model.")
    if request.runtime.settings.gemini_api_key:
        readers += " " + _("That is Google, which may use it to improve its products.")
    paragraphs = [greeting, readers]
    if request.is_owner_in_private:
        paragraphs.append(_(FOR_OWNER))
    else:
        paragraphs.append(_(FOR_MEMBER))
    return "\n\n".join(paragraphs)


def _greeting_for_group() -> str:
    """Three lines, which are also sent when the bot is added."""
    return _(
        "👋 I am Scrubjay. I keep this group's lists, calendar, reminders, files and memory.\n"
        "👥 Members will see these in their private chats with me too. Nothing private shows here.\n"
        "💬 To ask me something, reply to one of my messages, mention {bot}, or send /help.",
        bot=command_suffix.get(),
    )
