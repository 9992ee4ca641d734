"""Mailboxes in /connect and /accounts."""

from dataclasses import dataclass

from tools.kit.accounts import AccountKind, ShownAccount
from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, Request
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.sealing import KeyChanged, unseal

from . import store
from .connecting import connect_mailbox, disconnect_mailbox
from .servers import NO_OUTLOOK, SHORT_NAMES
from .sessions import trouble_line
from .store import MAIL, Mailbox
from .troubles import Trouble

STEPS = N_(
    "1. Make an app password. That is a second password just for me, which you can revoke at any time.\n"
    "• Gmail: turn on 2-Step Verification, then open myaccount.google.com/apppasswords\n"
    "• iCloud: open account.apple.com, then Sign-In and Security, App-Specific Passwords\n"
    "• Fastmail: open Settings, then Privacy & Security, app passwords\n"
    "\n"
    "2. Send me one line like this, with your own address and that password:\n"
    "/connect mail gmail ann@gmail.com abcd efgh ijkl mnop\n"
    "In place of gmail, write icloud, fastmail, or the IMAP server that your provider's help names, "
    "such as imap.example.org.\n"
    "\n"
    "3. I delete your message at once, and keep the password encrypted.\n"
    "\n"
    "I only read, and mark nothing as read. The emails that you ask about go to the language model, "
    "and whoever runs this bot could read your mail."
)


@dataclass(frozen=True)
class DisconnectMailbox(ButtonData):
    action = "unmail"
    mailbox_id: int


@button(DisconnectMailbox, spent=True)
async def disconnect(request: Request, data: DisconnectMailbox) -> Reply:
    await disconnect_mailbox(request.ctx, data.mailbox_id)
    return None


def _steps(ctx: Context) -> str:
    return f"{_(STEPS)}\n\n{_(NO_OUTLOOK)}"


async def _shown_mailboxes(ctx: Context) -> list[ShownAccount]:
    shown = []
    for mailbox in await store.mailboxes_of(ctx, ctx.db):
        lines = [f"✉️ {mailbox.name}", _state(ctx, mailbox)]
        shown.append(ShownAccount(lines, [DisconnectMailbox(mailbox.id).button(_("Disconnect"))]))
    return shown


def _state(ctx: Context, mailbox: Mailbox) -> str:
    """How the last session went. A changed key shows without one."""
    try:
        unseal(ctx.services.settings, mailbox.sealed_password)
    except KeyChanged:
        return trouble_line(mailbox, Trouble.KEY)
    if mailbox.trouble in (None, Trouble.KEY):
        return _("Connected, read-only")
    return trouble_line(mailbox, mailbox.trouble)


MAIL_KIND = AccountKind(MAIL, N_("Mailbox"), _steps, connect_mailbox, _shown_mailboxes, short_names=tuple(SHORT_NAMES))
