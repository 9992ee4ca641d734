"""Sending email over SMTP."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate, getaddresses, make_msgid, parseaddr
from importlib import import_module
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from tools.kit.approvals import Unconfirmed
from tools.kit.checks import check
from tools.kit.context import Context, Settings
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.tool import tool

if TYPE_CHECKING:
    from aiosmtplib import SMTP

PORTS = {"smtp": 587, "smtps": 465}
ADDRESS = re.compile(r"[\w.+'=&-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
MOST_RECIPIENTS, LONGEST_HEADER, LONGEST_BODY = 20, 900, 20_000
REPLY_SECONDS = 20


async def _card(ctx: Context, recipient: str, subject: str, body: str) -> str:
    _server(ctx.settings)
    message = _compose(ctx.settings, recipient, subject, body)
    card = N_("Send this email?\nFrom: {sender}\nTo: {to}\nSubject: {subject}")
    return f"✉️ {_(card, sender=message['From'], to=message['To'], subject=message['Subject'])}\n\n{body}"


@tool(
    example=N_("Email team@example.com that I will be ten minutes late."),
    needs=("SMTP_URL", "EMAIL_FROM"),
    owner_only=True,
    approval=_card,
    confirm=N_("Send"),
    timeout=90,
)
async def send_email(ctx: Context, recipient: str, subject: str, body: str) -> str:
    """Send a plain-text email. The app shows it to the user for approval, so do not ask first.

    Args:
        recipient: Addresses, separated by commas.
    """
    message = _compose(ctx.settings, recipient, subject, body)
    async with _connected(ctx.settings) as smtp:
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
    reached = [address.addr_spec for address in message["To"].addresses if address.addr_spec not in refused]
    lines = [_("Email sent to {to}: {subject}", to=", ".join(reached), subject=message["Subject"])]
    lines += [_("The mail server refused these addresses: {to}", to=", ".join(refused))] if refused else []
    return "\n".join(lines)


@check("Email", needs=("SMTP_URL", "EMAIL_FROM"))
async def check_mail(settings: Settings) -> str:
    sender = _sender(settings)
    async with _connected(settings) as smtp:
        return f"{smtp.hostname} answers, and mail is sent as {sender}"


def _compose(settings: Settings, recipient: str, subject: str, body: str) -> EmailMessage:
    if max(len(recipient), len(subject)) > LONGEST_HEADER or len(body) > LONGEST_BODY:
        raise ToolError(f"Too long: a body has up to {LONGEST_BODY} characters, and a subject {LONGEST_HEADER}.")
    # A MIME word (=?…?=) is decoded into the header, and can hold a line break of its own.
    if re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]|=\?.*\?=", f"{recipient} {subject}"):
        raise ToolError("The recipient and the subject must each be one line of plain text.")
    addresses = dict.fromkeys(address for _name, address in getaddresses([recipient.replace(";", ",").strip(" ,")]))
    if not 0 < len(addresses) <= MOST_RECIPIENTS or not all(map(ADDRESS.fullmatch, addresses)):
        raise ToolError(f"Give 1 to {MOST_RECIPIENTS} addresses such as name@example.com. Ask the user if unsure.")
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = settings.email_from, ", ".join(addresses), subject.strip()
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=_sender(settings).partition("@")[2])
    message.set_content(body, cte="quoted-printable")
    return message


def _sender(settings: Settings) -> str:
    if not ADDRESS.fullmatch(address := parseaddr(settings.email_from or "")[1]):
        raise ToolError(N_("EMAIL_FROM should be an email address."))
    return address


def _server(settings: Settings) -> dict[str, Any]:
    try:
        url = urlsplit(settings.smtp_url.get_secret_value().strip() if settings.smtp_url else "")
        host, port = url.hostname or "", url.port or PORTS[url.scheme]
        if not host or url.scheme not in PORTS:
            raise ValueError
    except (ValueError, KeyError):
        reason = N_("SMTP_URL should look like smtp://USER:PASSWORD@HOST:587, with the password percent-encoded.")
        raise ToolError(reason) from None
    login = {"username": unquote(url.username), "password": unquote(url.password or "")} if url.username else {}
    remote, wrapped = not is_loopback(host), url.scheme == "smtps"
    start_tls = False if wrapped else remote or None  # None takes it if it is offered.
    return {
        "hostname": host,
        "port": port,
        "use_tls": wrapped,
        "start_tls": start_tls,
        "validate_certs": remote,
    } | login


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


@asynccontextmanager
async def _connected(settings: Settings) -> AsyncIterator["SMTP"]:
    await asyncio.to_thread(import_module, "aiosmtplib")
    from aiosmtplib import SMTP, SMTPAuthenticationError, SMTPException

    smtp = SMTP(**_server(settings), timeout=REPLY_SECONDS)
    try:
        await smtp.connect()
    except SMTPAuthenticationError:
        raise ToolError(N_("The mail server refused the user name or password in SMTP_URL.")) from None
    except (SMTPException, OSError) as error:
        if isinstance(error.__cause__ or error, ssl.SSLError) or "STARTTLS" in str(error):
            raise ToolError(
                N_("The mail server offers no verified TLS. Check the scheme and port in SMTP_URL.")
            ) from None
        raise ToolError(N_("The mail server in SMTP_URL could not be reached, or would not let me in.")) from None
    else:
        yield smtp
        with suppress(SMTPException, OSError):  # The mail is already theirs.
            await smtp.quit(timeout=1)
    finally:
        smtp.close()
