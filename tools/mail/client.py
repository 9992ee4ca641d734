"""A blocking IMAP session on a socket that the caller can cut. This loads IMAPClient, so import it in a thread."""

import imaplib
import re
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import LoginError
from imapclient.imapclient import _literal

from tools.kit.accounts import Login
from tools.kit.errors import ToolError
from tools.kit.hosts import Host
from tools.kit.spool import Content, Spool

from .servers import Server
from .troubles import MailTrouble, Trouble

Result = TypeVar("Result")
MOST_BYTES = 40 << 20  # From a server, in one session.
READ_AT_ONCE = 1 << 16
ATOM = re.compile(r"[\w.@+-]+", re.ASCII)
# The codes of RFC 5530 with which a server refuses a login for reasons of its own.
TEMPORARY_REFUSAL = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]")


class LimitedIMAP4(imaplib.IMAP4):
    """imaplib on a socket that is connected already, and with a limit on what the server may send."""

    def __init__(self, name: str, connected: socket.socket) -> None:
        self._connected = connected
        self._bytes_left = MOST_BYTES
        super().__init__(name)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self._connected

    def read(self, size: int) -> Content:  # type: ignore[override]
        """Read a literal. The libraries only measure it and hand it on, so a whole message can stay on the disk."""
        self._count(size)
        with Spool() as spool:
            for start in range(0, size, READ_AT_ONCE):
                spool.write(super().read(min(READ_AT_ONCE, size - start)))
            return spool.content()

    def readline(self) -> bytes:
        line = super().readline()
        self._count(len(line))
        return line

    def _count(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise self.abort("The server sent too much")


class Client(IMAPClient):  # type: ignore[misc]
    """IMAPClient would look the name up again, and might get another address than the one that was checked."""

    def __init__(self, name: str, connected: socket.socket) -> None:
        self._connected = connected
        super().__init__(name, ssl=False)
        self.normalise_times = False
        self._imap.debug = 0  # IMAPClient turns on imaplib's trace, which copies every message for the log.

    def _create_IMAP4(self) -> imaplib.IMAP4:
        return LimitedIMAP4(self.host, self._connected)

    def matching(self, criteria: Sequence[str | date], among: str) -> list[int]:
        """The UIDs in the open folder that meet the criteria, in order. `among` is a range: "1:9" or "UID 5:*"."""
        texts = [each for each in criteria if isinstance(each, str)]
        charset = None if "".join(texts).isascii() else "UTF-8"
        return sorted(self.search([*among.split(), *map(_as_text, criteria)], charset))


def run_session(
    unconnected: socket.socket, host: Host, server: Server, login: Login, work: Callable[[Client], Result]
) -> Result:
    """Connect, log in and do some work. Whatever goes wrong with the server is raised as a MailTrouble."""
    connected = unconnected
    try:
        connected.connect((host.address, server.port))
        if server.implicit_tls:
            context = tls_context(verifies=not host.is_loopback)
            connected = context.wrap_socket(connected, server_hostname=host.name)
        with Client(host.name, connected) as client:
            if not server.implicit_tls and not host.is_loopback:
                _start_tls(client, host)
            _log_in(client, host, login)
            return work(client)
    except ToolError:
        raise
    except ssl.SSLCertVerificationError:
        raise MailTrouble(Trouble.CERTIFICATE, host.name) from None
    except (OSError, imaplib.IMAP4.error, ValueError, LookupError):  # The last two are from a malformed answer.
        raise MailTrouble(Trouble.UNREACHABLE, host.name) from None
    finally:
        with suppress(OSError):
            connected.close()


@cache
def tls_context(*, verifies: bool) -> ssl.SSLContext:
    """A context for all sessions, since loading the authorities' certificates costs more than a session does."""
    context = ssl.create_default_context()
    if not verifies:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _start_tls(client: Client, host: Host) -> None:
    if not client.has_capability("STARTTLS"):
        raise MailTrouble(Trouble.NO_TLS, host.name)
    client.starttls(tls_context(verifies=True))


def _log_in(client: Client, host: Host, login: Login) -> None:
    # LOGIN is what every server has, but imaplib sends it in ASCII, and the user name without quotes.
    fits_login = ATOM.fullmatch(login.username) and login.password.isascii() and login.password.isprintable()
    try:
        if fits_login:
            client.login(login.username, login.password)
        else:
            client.plain_login(login.username, login.password)
    except LoginError as error:
        is_temporary = isinstance(error.__context__, imaplib.IMAP4.abort) or TEMPORARY_REFUSAL.search(str(error))
        raise MailTrouble(Trouble.UNREACHABLE if is_temporary else Trouble.PASSWORD, host.name) from None


def _as_text(criterion: str | date) -> object:
    """Send all but a plain word as a literal, since IMAPClient leaves brackets, braces and line breaks unquoted."""
    if isinstance(criterion, date) or ATOM.fullmatch(criterion):
        return criterion
    return _literal(criterion.encode())
