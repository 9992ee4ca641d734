"""/remind and /reminders."""

from tools.kit.clock import RELATIVE
from tools.kit.language import N_, _
from tools.reminders import create_reminder, line, upcoming

from .kit import Ask, Reply, Request, command


@command("remind", N_("Set a reminder"), usage=N_("Say when and what: /remind in 20 minutes check the oven"))
async def remind(request: Request) -> Reply:
    match = RELATIVE.match(request.text)
    if not match or not (task := request.text[match.end() :].strip()) or task[0].isdigit():
        return Ask(f"Remind me: {request.text}")
    await create_reminder(request.ctx, task, match[0])
    return None


@command("reminders", N_("See your reminders"))
async def reminders(request: Request) -> Reply:
    return "\n".join(line(request.ctx, row) for row in await upcoming(request.ctx)) or _("Nothing is scheduled.")
