"""Running an IMAP session in a thread, and keeping a mailbox's state by how that went."""

import asyncio
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from tools.kit.accounts import Login
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.hosts import Host, HostRefused, look_up
from tools.kit.language import _
from tools.kit.messages import Outgoing
from tools.kit.sealing import unseal

from . import store
from .servers import Server
from .store import Mailbox
from .troubles import SENTENCES, MailTrouble, Trouble

if TYPE_CHECKING:
    from .client import Client

Result = TypeVar("Result")
PASSWORD_RETRY_SECONDS = 6 * 3600  # A server may refuse a good password once, and locks out whoever keeps trying.
UNTOLD_OUTAGE_SECONDS = 3600


async def in_session(
    host: Host, server: Server, login: Login, work: Callable[["Client"], Result], seconds: float
) -> Result:
    """Do some work on a server. It has a thread of its own, since slow servers would fill a pool."""
    unconnected = socket.socket(socket.AF_INET6 if ":" in host.address else socket.AF_INET)

    def run() -> Result:
        from .client import run_session

        return run_session(unconnected, host, server, login, work)

    thread = ThreadPoolExecutor(1, "imap")
    with unconnected.dup() as handle:  # TLS takes the socket itself over.
        try:
            return await asyncio.wait_for(asyncio.wrap_future(thread.submit(run)), seconds)
        except TimeoutError:
            raise MailTrouble(Trouble.UNREACHABLE, host.name) from None
        finally:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)  # This ends a thread that is still waiting.
            thread.shutdown(wait=False)


async def in_mailbox(ctx: Context, mailbox: Mailbox, work: Callable[["Client"], Result], seconds: float) -> Result:
    """Do some work in a stored mailbox. Raises a MailTrouble, of which its user is told once."""
    if ctx.scheduled and _was_just_refused(mailbox):
        raise MailTrouble(Trouble.PASSWORD, mailbox.server.host)
    try:
        login = _login_of(ctx, mailbox)
        host = await _host_of(ctx, mailbox)
        result = await in_session(host, mailbox.server, login, work, seconds)
    except MailTrouble as error:
        await _note_trouble(ctx, mailbox, error.trouble)
        raise
    if mailbox.trouble:
        async with ctx.db.transaction(ctx.user.id) as tx:
            await store.save_trouble(tx, mailbox, None, None, told=False)
    return result


def trouble_line(mailbox: Mailbox, trouble: Trouble) -> str:
    return "⚠️ " + _(SENTENCES[trouble], host=mailbox.server.host)


def _was_just_refused(mailbox: Mailbox) -> bool:
    return mailbox.trouble is Trouble.PASSWORD and time.time() - mailbox.trouble_at < PASSWORD_RETRY_SECONDS


def _login_of(ctx: Context, mailbox: Mailbox) -> Login:
    try:
        password = unseal(ctx.services.settings, mailbox.sealed_password)
    except ToolError:
        raise MailTrouble(Trouble.KEY, mailbox.server.host) from None
    return Login(mailbox.server.host, mailbox.username, password)


async def _host_of(ctx: Context, mailbox: Mailbox) -> Host:
    name = mailbox.server.host
    try:
        return await look_up(ctx.services.settings, name, may_be_private=mailbox.may_be_private)
    except HostRefused:
        raise MailTrouble(Trouble.PRIVATE, name) from None
    except ToolError:
        raise MailTrouble(Trouble.UNREACHABLE, name) from None


async def _note_trouble(ctx: Context, mailbox: Mailbox, trouble: Trouble) -> None:
    """Store a trouble, and tell the user once. An outage is told only when it has kept unattended work out for long."""
    now = time.time()
    is_outage = trouble is Trouble.UNREACHABLE
    async with ctx.db.transaction(ctx.user.id) as tx:
        stored = await store.lock_if_unchanged(tx, mailbox)
        if not stored or (is_outage and stored.trouble not in (None, trouble)):
            return  # An outage says nothing new about a trouble that lasts.
        is_same = stored.trouble is trouble
        at = stored.trouble_at if is_same and trouble is not Trouble.PASSWORD else now
        was_told = is_same and stored.told
        is_worth_telling = not is_outage or (ctx.scheduled and now - at > UNTOLD_OUTAGE_SECONDS)
        await store.save_trouble(tx, stored, trouble, at, told=was_told or is_worth_telling)
        if is_worth_telling and not was_told:
            heading = _("I cannot read your mailbox {name}.", name=stored.name)
            notice = Outgoing(f"{heading}\n{trouble_line(stored, trouble)}")
            await ctx.services.outbox.put(tx, ctx.chat, ctx.user.id, notice)
