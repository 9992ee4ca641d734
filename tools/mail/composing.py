"""Building an email from a model's arguments, which must not be able to add a header."""

import re
from email.message import EmailMessage
from email.utils import formatdate, getaddresses, make_msgid, parseaddr

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .settings import MailSettings

ADDRESS = re.compile(r"[\w.+'=&-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
# A MIME word (=?…?=) is decoded into the header, and can hold a line break of its own.
UNSAFE_IN_HEADER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]|=\?.*\?=")
MOST_RECIPIENTS = 20
LONGEST_HEADER = 900
LONGEST_BODY = 20_000


def compose(settings: MailSettings, recipient: str, subject: str, body: str) -> EmailMessage:
    if max(len(recipient), len(subject)) > LONGEST_HEADER or len(body) > LONGEST_BODY:
        raise ToolError(f"Too long: a body has up to {LONGEST_BODY} characters, and a subject {LONGEST_HEADER}.")
    if UNSAFE_IN_HEADER.search(f"{recipient} {subject}"):
        raise ToolError("The recipient and the subject must each be one line of plain text.")
    addresses = _parse_recipients(recipient)
    message = EmailMessage()
    message["From"] = settings.email_from
    message["To"] = ", ".join(addresses)
    message["Subject"] = subject.strip()
    message["Date"] = formatdate()
    message["Message-ID"] = make_msgid(domain=sender_address(settings).partition("@")[2])
    message.set_content(body, cte="quoted-printable")
    return message


def sender_address(settings: MailSettings) -> str:
    _name, address = parseaddr(settings.email_from or "")
    if not ADDRESS.fullmatch(address):
        raise ToolError(N_("EMAIL_FROM should be an email address."))
    return address


def _parse_recipients(recipient: str) -> list[str]:
    """The distinct addresses in a list, without their names."""
    listed = recipient.replace(";", ",").strip(" ,")
    addresses = dict.fromkeys(address for _name, address in getaddresses([listed]))
    if not 0 < len(addresses) <= MOST_RECIPIENTS or not all(map(ADDRESS.fullmatch, addresses)):
        raise ToolError(f"Give 1 to {MOST_RECIPIENTS} addresses such as name@example.com. Ask the user if unsure.")
    return list(addresses)
