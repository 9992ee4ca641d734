"""/tools."""

from collections import defaultdict
from collections.abc import Sequence
from textwrap import shorten

from bot.request import Request
from tools.kit.abilities import Ability
from tools.kit.commands import Reply, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.tool import Tool
from tools.kit.toolbox import Toolbox

LONGEST_HINT = 70
MOST_TOOLS_OF_A_SERVER = 8


@command("tools", N_("What I can do, with examples"))
async def list_tools(request: Request) -> Reply:
    ctx = request.ctx
    toolbox = request.runtime.toolbox
    await toolbox.ready()
    offered = toolbox.offered(ctx)
    groups = [*_built_in_groups(ctx, offered), *_plugin_groups(offered), *_server_groups(offered)]
    paragraphs = [_("What I can do. Try saying:"), "\n".join(groups)]
    kinds = {tool.needs_account for tool in toolbox.tools.values() if tool.needs_account}
    if ctx.viewer.private and kinds - ctx.user.accounts:
        paragraphs.append(_("I can do more with an account of your own: /connect"))
    unavailable = _unavailable(toolbox)
    if unavailable and request.is_owner_in_private:
        paragraphs.append("\n".join(unavailable))
    return "\n\n".join(paragraphs)


def _built_in_groups(ctx: Context, offered: Sequence[Tool]) -> list[str]:
    names = {tool.name for tool in offered}
    abilities = sorted(ctx.services.registry.of(Ability).values(), key=lambda each: each.place)
    return [f"{each.icon} {_(each.title)}\n{_quoted(_(each.example))}" for each in abilities if each.name in names]


def _plugin_groups(offered: Sequence[Tool]) -> list[str]:
    """Each plugin's tool, with its example or else the start of its description."""
    groups = []
    for tool in offered:
        if tool.from_plugin:
            hint = _quoted(tool.example) if tool.example else shorten(tool.description, LONGEST_HINT, placeholder="…")
            groups.append(f"🧩 {tool.name}\n{hint}")
    return groups


def _server_groups(offered: Sequence[Tool]) -> list[str]:
    """Each MCP server, with the names of its first tools. It has no examples, and may have dozens of tools."""
    names_by_server = defaultdict(list)
    for tool in offered:
        if tool.server:
            names_by_server[tool.server].append(tool.name)
    groups = []
    for server, names in names_by_server.items():
        shown = names[:MOST_TOOLS_OF_A_SERVER]
        if len(names) > len(shown):
            shown.append(f"+{len(names) - len(shown)}")
        groups.append(f"🔌 {server}\n{', '.join(shown)}")
    return groups


def _quoted(example: str) -> str:
    return _("“{example}”", example=example)


def _unavailable(toolbox: Toolbox) -> list[str]:
    """A line for each tool that lacks a setting, and for whatever was left out."""
    lines = []
    for name, tool in toolbox.tools.items():
        missing = toolbox.missing_settings(tool)
        if missing:
            lines.append(_("{tool} is off. To turn it on, set {settings}.", tool=name, settings=", ".join(missing)))
    for name, problem in toolbox.problems.items():
        lines.append("⚠️ " + _("{name} is left out. {reason}", name=name, reason=problem.for_user()))
    return lines
