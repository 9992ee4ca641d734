"""/connect and /accounts."""

import re
from dataclasses import dataclass, replace

from tools.kit.accounts import AccountKind
from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing

from .passwords import login_in

CODE = re.compile(r"\d[\d\s-]*")
ONLY_IN_PRIVATE = N_(
    "I take passwords only in private, so send me /connect there. A calendar can then be moved here with /accounts."
)


@dataclass(frozen=True)
class ShowSteps(ButtonData):
    action = "connect"
    kind: str


@command("connect", N_("Connect your calendar or mailbox"), secret_in=login_in)
async def connect(request: Request) -> Reply:
    ctx = request.ctx
    if not request.text:
        return _overview(ctx)
    if CODE.fullmatch(request.text):
        return await _confirm(ctx, re.sub(r"\D", "", request.text))
    word = request.text.split()[0]
    argument = request.text.removeprefix(word).strip()
    kinds = _kinds_called(ctx, word.lower())
    if len(kinds) != 1:
        return _overview(ctx, _("Say which kind of account that is."))
    (kind,) = kinds
    if not argument or argument.lower() in kind.short_names:
        return _steps(ctx, kind)
    if kind.takes_password and not ctx.viewer.private:
        return _(ONLY_IN_PRIVATE)
    return await kind.connect(ctx, argument if word.lower() == kind.name else request.text)


@button(ShowSteps)
async def show_steps(request: Request, data: ShowSteps) -> Reply:
    kind = _kinds(request.ctx).get(data.kind)
    return _steps(request.ctx, kind) if kind else _overview(request.ctx)


@command("accounts", N_("See your connected calendars and mailboxes"))
async def accounts(request: Request) -> Reply:
    ctx = request.ctx
    shown = [account for kind in _kinds(ctx).values() for account in await kind.accounts(ctx)]
    if not shown:
        return _overview(ctx, _("Nothing is connected here yet."))
    blocks = []
    rows = []
    for number, account in enumerate(shown, 1):
        prefix = f"{number}. " if len(shown) > 1 else ""
        blocks.append(prefix + "\n".join(account.lines))
        rows += [[replace(each, label=prefix + each.label)] for each in account.buttons]
    return Outgoing("\n\n".join([*blocks, _("/connect adds another.")]), rows)


def _kinds(ctx: Context) -> dict[str, AccountKind]:
    return ctx.services.registry.of(AccountKind)


def _kinds_called(ctx: Context, word: str) -> list[AccountKind]:
    """The kinds that have this name, or a provider of this name."""
    return [kind for kind in _kinds(ctx).values() if word in (kind.name, *kind.short_names)]


def _overview(ctx: Context, first_line: str = "") -> Outgoing:
    kinds = _kinds(ctx).values()
    lines = [first_line] if first_line else []
    lines.append(_("What would you like to connect? Tap one for its steps."))
    return Outgoing("\n".join(lines), [[ShowSteps(kind.name).button(_(kind.title))] for kind in kinds])


def _steps(ctx: Context, kind: AccountKind) -> str:
    if kind.takes_password and not ctx.viewer.private:
        return _(ONLY_IN_PRIVATE)
    return f"{_(kind.title)}\n\n{kind.steps(ctx)}"


async def _confirm(ctx: Context, code: str) -> Reply:
    for kind in _kinds(ctx).values():
        if kind.confirm:
            return await kind.confirm(ctx, code)
    raise ToolError(N_("I am not waiting for a code from you. /connect has the steps."))
