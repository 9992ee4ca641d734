"""/help, and the menu of commands that it shares with Telegram and the docs."""

from bot.request import Request
from tools.kit.commands import Command, Reply, command
from tools.kit.context import Context
from tools.kit.language import N_, _, command_suffix
from tools.kit.registry import Registry

MENU_FIRST = ("help", "new", "stop", "remind", "reminders", "calendar", "list", "briefing", "remember", "memories")


def menu(registry: Registry, *, private: bool, owner: bool) -> list[Command]:
    """The commands that work in such a chat for such a user: the common ones first, and then by name."""
    commands = list(registry.of(Command).values())
    if not private:
        commands = [each for each in commands if not each.private]
    if not owner:
        commands = [each for each in commands if not each.owner_only]
    return sorted(commands, key=_place_in_menu)


def menu_for(ctx: Context) -> list[Command]:
    return menu(ctx.services.registry, private=ctx.viewer.private, owner=ctx.user.is_owner)


def _place_in_menu(entry: Command) -> tuple[int, str]:
    if entry.name in MENU_FIRST:
        return MENU_FIRST.index(entry.name), entry.name
    return len(MENU_FIRST), entry.name


@command("help", N_("List the commands"))
async def list_commands(request: Request) -> Reply:
    lines = [f"/{each.name}{command_suffix.get()} – {_(each.summary)}" for each in menu_for(request.ctx)]
    return "\n".join([_("Most things you can simply ask for. These commands work too:"), "", *lines])
