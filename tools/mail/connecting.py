"""Connecting a mailbox, and disconnecting it."""

from dataclasses import replace

from tools.kit.accounts import Login
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.hosts import Host, look_up
from tools.kit.language import N_, _
from tools.kit.sealing import seal

from . import store
from .arrivals import Cursor, cursor_at_end
from .servers import Server, read_mail_login, usernames_to_try
from .sessions import in_session
from .store import Mailbox
from .troubles import MailTrouble, Trouble
from .watches import end_watches

MOST_MAILBOXES = 5
LOGIN_SECONDS = 20
CONNECTED = N_(
    "Connected: {name}\nI only read it, only in this chat, and mark nothing as read. "
    "Try “What is new in my mail?” or “Tell me when the school writes.”"
)
NO_ANSWER = N_("I get no proper answer from {host} on port {port}. Check the address, or try again later.")


async def connect_mailbox(ctx: Context, text: str) -> None:
    """Log in, and store the mailbox if that works. One that is stored already gets the new password."""
    settings = ctx.services.settings
    server, login = read_mail_login(text)
    sealed = seal(settings, login.password)
    host = await look_up(settings, server.host, may_be_private=ctx.user.is_owner)
    username, cursor = await _log_in(host, server, login)
    may_be_private = ctx.user.is_owner and host.is_private
    async with changing(ctx) as change:
        mailboxes = await store.mailboxes_of(ctx, change.tx)
        same = next((mailbox for mailbox in mailboxes if _is_same(mailbox, server, username)), None)
        if same:
            await store.mend(change.tx, same, server, username, sealed, may_be_private=may_be_private)
            change.done(None, "✉️ " + _("Connected again: {name}", name=same.name))
            return
        if len(mailboxes) >= MOST_MAILBOXES:
            raise ToolError(N_("You can have {count} mailboxes. Disconnect one in /accounts."), count=MOST_MAILBOXES)
        added = await store.add(change.tx, ctx.user.id, server, username, sealed, cursor, may_be_private=may_be_private)
        change.done(None, "✉️ " + _(CONNECTED, name=added.name))


async def disconnect_mailbox(ctx: Context, mailbox_id: int) -> None:
    """Delete a mailbox and its password. With the last one, the user's watches end."""
    async with changing(ctx) as change:
        mailboxes = {mailbox.id: mailbox for mailbox in await store.mailboxes_of(ctx, change.tx)}
        mailbox = mailboxes.pop(mailbox_id, None)
        if not mailbox:
            raise ToolError(N_("That mailbox is no longer connected."))
        await store.remove(change.tx, mailbox, is_last=not mailboxes)
        lines = [
            "🗑 " + _("Disconnected: {name}", name=mailbox.name),
            _("I have deleted its password. If you made an app password for me, revoke it at your provider too."),
        ]
        if not mailboxes and await end_watches(ctx, change.tx):
            lines.append(_("Your mail watches have ended."))
        change.done(None, "\n".join(lines))


async def _log_in(host: Host, server: Server, login: Login) -> tuple[str, Cursor]:
    """Find the user name that the server accepts, and where the inbox ends."""
    for username in usernames_to_try(server, login.username):
        try:
            cursor = await in_session(host, server, replace(login, username=username), cursor_at_end, LOGIN_SECONDS)
        except MailTrouble as error:
            if error.trouble is Trouble.UNREACHABLE:
                raise ToolError(NO_ANSWER, host=host.name, port=server.port) from None
            if error.trouble is not Trouble.PASSWORD:
                raise
        else:
            return username, cursor
    raise MailTrouble(Trouble.PASSWORD, host.name)


def _is_same(mailbox: Mailbox, server: Server, username: str) -> bool:
    is_same_server = mailbox.server.host == server.host and mailbox.server.port == server.port
    return is_same_server and mailbox.username.casefold() == username.casefold()
