"""Reading an email as it is stored or sent. Call `parse_email` in a child process."""

import mimetypes
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from typing import cast

from .decoding import decode, html_to_text
from .email_bodies import Bodies
from .large_html import LargeHtml

ALL_UNSTRUCTURED = HeaderRegistry(use_default_map=False)
BODY_TYPES = ("text/plain", "text/html")
MOST_TEXT_BYTES = 2 << 20
MOST_BYTES_AS_TREE = 400_000  # Of HTML.
TEXT_IS_CUT = "(The rest of this email's text is left out.)"


@dataclass(frozen=True)
class EmailAttachment:
    name: str
    mime: str
    content: bytes


@dataclass(frozen=True)
class ParsedEmail:
    """An email. What it lacks is empty, and `sender`, `to` and `cc` are its headers as a person would read them."""

    sender: str
    to: str
    cc: str
    subject: str
    date: datetime | None  # In the sender's offset, or UTC if it has none.
    text: str
    attachments: tuple[EmailAttachment, ...]


def parse_email(raw: bytes) -> ParsedEmail:
    """Read an email, or as much of it as there is: it may be cut short, or be its headers alone."""
    tolerant = policy.default.clone(refold_source="none", header_factory=_plain_header)
    bodies = Bodies(raw.removeprefix(b"\xef\xbb\xbf").lstrip())
    message = message_from_bytes(bodies.outline, policy=tolerant)
    texts = []
    attachments = []
    room = MOST_TEXT_BYTES
    for part in _shown_parts(message, bodies):
        if not _is_body(part):
            attachments.append(_attachment(part, bodies))
        elif room >= 0:
            text, size = _text(part, bodies, room)
            texts.append(text)
            room -= size
    if room < 0:
        texts.append(TEXT_IS_CUT)
    return ParsedEmail(
        sender=_header(message, "from"),
        to=_header(message, "to"),
        cc=_header(message, "cc"),
        subject=_header(message, "subject"),
        date=_date(message),
        text="\n\n".join(filter(None, texts)),
        attachments=tuple(attachments),
    )


def _plain_header(name: str, value: str) -> BaseHeader:
    """Read any header as plain words, since the parsers of addresses, dates and charsets raise on malformed ones."""
    return ALL_UNSTRUCTURED(name, value.replace("\0", ""))


def _shown_parts(part: EmailMessage, bodies: Bodies) -> Iterator[EmailMessage]:
    """The parts that hold content, in order. Of a text that is there in several forms, only the first is given."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    has_text = False
    for child in part.iter_parts():
        leaves = list(_shown_parts(cast(EmailMessage, child), bodies))
        if has_text:
            leaves = [leaf for leaf in leaves if not _is_body(leaf)]
        elif part.get_content_subtype() == "alternative":
            has_text = any(_is_body(leaf) and _bytes(leaf, bodies).strip() for leaf in leaves)
        yield from leaves


def _is_body(part: EmailMessage) -> bool:
    is_attached = part.get_content_disposition() == "attachment" or part.get_filename()
    return part.get_content_type() in BODY_TYPES and not is_attached


def _text(part: EmailMessage, bodies: Bodies, most_bytes: int) -> tuple[str, int]:
    """A part's text as far as it fits, and the size of the whole."""
    content = _bytes(part, bodies)
    charset = part.get_content_charset("us-ascii")
    is_html = part.get_content_subtype() == "html"
    if is_html and len(content) > MOST_BYTES_AS_TREE:
        content = bytes(LargeHtml(content, "utf-8" if charset == "us-ascii" else charset).text)
        charset = "utf-8"
        is_html = False
    size = len(content)
    if size > most_bytes and not is_html:
        content = content[: content.rfind(b" ", 0, most_bytes) + 1 or most_bytes]
    try:
        # ASCII is often claimed for text that is not.
        text = decode(content).text if charset == "us-ascii" else content.decode(charset, "replace")
    except (LookupError, ValueError):
        text = decode(content).text
    text = _storable(text)
    if is_html:
        return html_to_text(text), size
    return "\n".join(text.splitlines()).strip(), size


def _attachment(part: EmailMessage, bodies: Bodies) -> EmailAttachment:
    mime = _storable(part.get_content_type())
    name = part.get_filename() or f"attachment{mimetypes.guess_extension(mime) or ''}"
    return EmailAttachment(_storable(name), mime, _bytes(part, bodies))


def _bytes(part: EmailMessage, bodies: Bodies) -> bytes:
    if part.is_multipart():  # An attached email.
        return bodies.put_back(b"".join(map(_as_sent, cast(list[EmailMessage], part.get_payload()))))
    return bodies.decoded(part)


def _as_sent(message: EmailMessage) -> bytes:
    try:
        return message.as_bytes()
    except UnicodeError:  # It is malformed, and has letters where the library expects none.
        return message.as_string(policy=policy.compat32).encode(errors="replace")


def _header(message: EmailMessage, name: str) -> str:
    values = ", ".join(message.get_all(name, []))
    return " ".join(_storable(values).split())


def _date(message: EmailMessage) -> datetime | None:
    try:
        date = parsedate_to_datetime(_header(message, "date"))
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _storable(text: str) -> str:
    """The text without NULs and lone surrogates, which a database refuses."""
    return text.encode(errors="replace").decode().replace("\0", "")
