"""Reading fetched messages. These functions run in a child process, and send back only what is wanted."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from tools.kit.emails import EmailAttachment, ParsedEmail, parse_email

LONGEST_HEADER = 200
LONGEST_PREVIEW = 200
LONGEST_NAME = 100
PART_CHARACTERS = 10_000
MOST_ATTACHMENTS = 30
END_OF_HEADERS = re.compile(rb"\r?\n\r?\n")
# Newsletters pad their first line with these. Joiners stay where they stand between letters or in an emoji.
PADDING = re.compile(r"[\u00ad\u034f\u200b\ufeff]|(?<!\S)[\u200c\u200d]+")


@dataclass(frozen=True)
class TextPart:
    email: ParsedEmail  # With one part of its text, and without its attachments.
    parts: int
    attachment_names: list[str]


def read_previews(openings: list[bytes]) -> list[ParsedEmail]:
    """Each message with its first words as its text, and without its attachments."""
    previews = []
    for opening in openings:
        email = _parse(opening)
        words = _cut(" ".join(email.text.split()), LONGEST_PREVIEW)
        previews.append(replace(email, text=words, attachments=()))
    return previews


def read_part(content: bytes, number: int) -> TextPart:
    email = _parse(content)
    starts = range(0, len(email.text) or 1, PART_CHARACTERS)
    text = email.text[(number - 1) * PART_CHARACTERS : number * PART_CHARACTERS]
    names = [attachment.name for attachment in email.attachments]
    return TextPart(replace(email, text=text, attachments=()), len(starts), names)


def read_attachment(content: bytes, name: str) -> tuple[EmailAttachment | None, list[str]]:
    """The attachment of this name, if there is one, and the names of all."""
    attachments = _parse(content).attachments
    named = (each for each in attachments if each.name.casefold() == name.strip().casefold())
    return next(named, None), [each.name for each in attachments]


def _parse(content: bytes) -> ParsedEmail:
    """Parse a message, with its headers cut to size. One that is beyond the parser costs only its own text."""
    try:
        email = parse_email(content)
    except Exception:
        email = _parse_headers(content)
    text = re.sub(r"\n\s*\n", "\n\n", PADDING.sub("", email.text)).strip()
    headers = [_cut(header, LONGEST_HEADER) for header in (email.sender, email.to, email.cc, email.subject)]
    sender, to, cc, subject = headers
    return ParsedEmail(sender, to, cc, subject, email.date, text, _named_apart(email.attachments))


def _parse_headers(content: bytes) -> ParsedEmail:
    try:
        email = parse_email(END_OF_HEADERS.split(content, maxsplit=1)[0])
    except Exception:
        email = parse_email(b"")
    return replace(email, text="(The text of this email could not be read.)", attachments=())


def _named_apart(attachments: tuple[EmailAttachment, ...]) -> tuple[EmailAttachment, ...]:
    """The attachments with short names, of which no two are the same. Documents come before a signature's pictures."""
    documents_first = sorted(attachments, key=lambda attachment: attachment.mime.startswith("image/"))
    named: dict[str, EmailAttachment] = {}
    for number, attachment in enumerate(documents_first[:MOST_ATTACHMENTS], 1):
        name = " ".join(attachment.name.split())[-LONGEST_NAME:].strip()
        while not name or name.casefold() in named:
            suffix = PurePath(name).suffix
            name = f"{name.removesuffix(suffix)}_{number}{suffix}"
        named[name.casefold()] = replace(attachment, name=name)
    return tuple(named.values())


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
