"""/tools."""

from bot.request import Request
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _


@command("tools", N_("What I can do, with examples"))
async def tools(request: Request) -> Reply:
    toolbox, lines = request.runtime.toolbox, [_("I choose these tools myself. Try saying:"), ""]
    await toolbox.ready()
    lines += [f"• {t.name}: {_(t.example) if t.example else t.description[:120]}" for t in toolbox.offered(request.ctx)]
    if request.ctx.user.is_owner and request.ctx.viewer.private:
        off = {name: missing for name, tool in toolbox.tools.items() if (missing := toolbox.missing_settings(tool))}
        lines += [""] if off or toolbox.problems else []
        lines += [
            _("{tool} is off. To turn it on, set {settings}.", tool=n, settings=", ".join(m)) for n, m in off.items()
        ]
        lines += [
            "⚠️ " + _("{name} is left out. {reason}", name=name, reason=problem.for_user())
            for name, problem in toolbox.problems.items()
        ]
    return "\n".join(lines)
