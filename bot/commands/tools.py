"""/tools."""

from bot.request import Request
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _
from tools.kit.toolbox import Toolbox

LONGEST_DESCRIPTION = 120


@command("tools", N_("What I can do, with examples"))
async def list_tools(request: Request) -> Reply:
    toolbox = request.runtime.toolbox
    await toolbox.ready()
    lines = [_("I choose these tools myself. Try saying:"), ""]
    for tool in toolbox.offered(request.ctx):
        hint = _(tool.example) if tool.example else tool.description[:LONGEST_DESCRIPTION]
        lines.append(f"• {tool.name}: {hint}")
    kinds = {tool.needs_account for tool in toolbox.tools.values() if tool.needs_account}
    if request.ctx.viewer.private and kinds - request.ctx.user.accounts:
        lines += ["", _("I can do more with an account of your own: /connect")]
    unavailable = _unavailable(toolbox)
    if unavailable and request.is_owner_in_private:
        lines += ["", *unavailable]
    return "\n".join(lines)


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
