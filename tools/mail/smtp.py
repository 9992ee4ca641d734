"""Talking to the mail server. aiosmtplib is loaded at its first use."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from importlib import import_module
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from tools.kit.approvals import Unconfirmed
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .settings import MailSettings

if TYPE_CHECKING:
    from aiosmtplib import SMTP

PORTS = {"smtp": 587, "smtps": 465}
REPLY_SECONDS = 20
TLS_NOT_AVAILABLE = 454  # The code with which a server declines STARTTLS.
BAD_URL = N_("SMTP_URL should look like smtp://USER:PASSWORD@HOST:587, with the password percent-encoded.")
NO_TLS = N_("The mail server offers no verified TLS. Check the scheme and port in SMTP_URL.")


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    implicit_tls: bool  # TLS from the first byte, in place of STARTTLS.
    username: str
    password: str = field(repr=False)


def parse_server(settings: MailSettings) -> MailServer:
    """Read SMTP_URL. Raises a ToolError if it is malformed."""
    address = settings.smtp_url.get_secret_value() if settings.smtp_url else ""
    try:
        url = urlsplit(address.strip())
        port = url.port
    except ValueError:
        raise ToolError(BAD_URL) from None
    if not url.hostname or url.scheme not in PORTS:
        raise ToolError(BAD_URL)
    return MailServer(
        url.hostname,
        port or PORTS[url.scheme],
        implicit_tls=url.scheme == "smtps",
        username=unquote(url.username or ""),
        password=unquote(url.password or ""),
    )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


async def send(settings: MailSettings, message: EmailMessage) -> list[str]:
    """Send a message, and return the addresses that the server refused. Raises a ToolError if it took none."""
    async with connected(settings) as smtp:
        from aiosmtplib import SMTPRecipientsRefused, SMTPResponseException

        try:
            refused, _reply = await smtp.send_message(message)
        except SMTPRecipientsRefused:
            raise ToolError(N_("The mail server refused these addresses: {to}"), to=message["To"]) from None
        except SMTPResponseException as error:
            if error.code < 0:  # What came back was no answer at all.
                raise Unconfirmed from None
            raise ToolError(N_("The mail server refused the message, with code {code}."), code=error.code) from None
        except OSError:
            raise Unconfirmed from None
    return list(refused)


@asynccontextmanager
async def connected(settings: MailSettings) -> AsyncIterator["SMTP"]:
    """Connect and log in. A server on another machine is used only over verified TLS."""
    await asyncio.to_thread(import_module, "aiosmtplib")
    from aiosmtplib import SMTPAuthenticationError, SMTPException

    server = parse_server(settings)
    smtp = _client(server)
    try:
        await _connect(smtp)
        if server.username:
            await _log_in(smtp, server)
    except SMTPAuthenticationError:
        raise ToolError(N_("The mail server refused the user name or password in SMTP_URL.")) from None
    except (SMTPException, OSError) as error:
        if isinstance(error.__cause__ or error, ssl.SSLError):
            raise ToolError(NO_TLS) from None
        raise ToolError(N_("The mail server in SMTP_URL could not be reached, or would not let me in.")) from None
    else:
        yield smtp
        with suppress(SMTPException, OSError):  # The mail is already theirs.
            await smtp.quit(timeout=1)
    finally:
        smtp.close()


def _client(server: MailServer) -> "SMTP":
    from aiosmtplib import SMTP

    is_remote = not is_loopback(server.host)
    if server.implicit_tls:
        start_tls = False
    elif is_remote:
        start_tls = True
    else:
        start_tls = None  # It is taken if it is offered.
    return SMTP(
        hostname=server.host,
        port=server.port,
        use_tls=server.implicit_tls,
        start_tls=start_tls,
        validate_certs=is_remote,
        timeout=REPLY_SECONDS,
    )


async def _connect(smtp: "SMTP") -> None:
    """Connect, and raise a ToolError if STARTTLS is needed and the server lacks or declines it."""
    from aiosmtplib import SMTPException, SMTPResponseException

    try:
        await smtp.connect()
    except SMTPException as error:
        lacks_starttls = type(error) is SMTPException  # Every other failure to connect has a subclass.
        declines_starttls = isinstance(error, SMTPResponseException) and error.code == TLS_NOT_AVAILABLE
        if lacks_starttls or declines_starttls:
            raise ToolError(NO_TLS) from None
        raise


async def _log_in(smtp: "SMTP", server: MailServer) -> None:
    """Log in, and raise a ToolError if the server offers no login over a connection without TLS."""
    from aiosmtplib import SMTPException

    try:
        await smtp.login(server.username, server.password)
    except SMTPException:
        is_plain = smtp.is_connected and smtp.get_transport_info("sslcontext") is None
        if is_plain and not smtp.supports_extension("auth"):
            raise ToolError(NO_TLS) from None
        raise
