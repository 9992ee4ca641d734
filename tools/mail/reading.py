"""Reading one message, and storing an attachment as if the user had sent it."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import NotRequired, TypedDict

from tools.kit.child_process import ALL_MEGABYTES, HALF_MEGABYTES, child_place, in_child
from tools.kit.commands import Upload
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.exposure import OutsideText
from tools.kit.language import N_
from tools.kit.messages import File
from tools.kit.spool import spooled
from tools.kit.times import iso

from . import store
from .folders import RawMail, fetch_whole
from .message_ids import read_id
from .parsing import read_attachment, read_part
from .searching import written_at
from .sessions import in_mailbox

FETCH_SECONDS = 60
PARSE_SECONDS = 30
SMALL_MAIL_BYTES = 100_000
ATTACHMENT_BYTES = 20 << 20  # As for an upload.
TOO_LARGE = N_("That email is too large for me to store its attachments. They may come to 20 MB.")


class ShownMail(TypedDict):
    date: str
    sender: str
    to: str
    cc: NotRequired[str]
    subject: str
    text: str
    attachments: NotRequired[list[str]]
    note: NotRequired[str]


async def read_text(ctx: Context, message_id: str, number: int) -> ShownMail:
    mail = await _fetch(ctx, message_id)
    megabytes = HALF_MEGABYTES if len(mail.content) < SMALL_MAIL_BYTES else ALL_MEGABYTES
    part = await in_child(read_part, mail.content, number, seconds=PARSE_SECONDS, megabytes=megabytes)
    if not 1 <= number <= part.parts:
        raise ToolError(f"Give a part from 1 to {part.parts}.")
    email = part.email
    date = iso(written_at(mail, email) // 60 * 60, ctx.user.zone)
    shown = ShownMail(date=date, sender=email.sender, to=email.to, subject=email.subject, text=email.text)
    if email.cc:
        shown["cc"] = email.cc
    if part.attachment_names:
        shown["attachments"] = part.attachment_names
    if part.parts > 1:
        shown["note"] = f"This is part {number} of {part.parts}."
    elif mail.is_cut:
        shown["note"] = "This email is too large to be fetched whole, so attachments may be missing."
    return shown


async def store_attachment(ctx: Context, message_id: str, name: str) -> str:
    """Hand an attachment to the subject that takes in its kind, and return what the model should know."""
    mail = await _fetch(ctx.within(None), message_id)  # The space is the attachment's, not the mailbox's.
    if mail.is_cut:
        raise ToolError(TOO_LARGE)
    attachment = await _attachment_of(mail, name)
    uploads = ctx.services.registry.of(Upload)
    upload = uploads.get(PurePath(attachment.name).suffix.lower()) or uploads.get(attachment.mime)
    if not upload:
        raise ToolError("That kind of attachment cannot be stored. PDF, Word, text, tables and calendars can.")
    # A stranger chose its name and its events, so it replaces nothing, and reaches no group, without a tap.
    exposed = replace(ctx, exposure=replace(ctx.exposure, outside=OutsideText.NEW))
    return await upload.run(exposed, attachment)


async def _attachment_of(mail: RawMail, name: str) -> File:
    async with child_place():  # Until the attachment is on the disk.
        attachment, names = await in_child(read_attachment, mail.content, name, seconds=PARSE_SECONDS)
        if not attachment:
            raise ToolError(f"It has no such attachment. It has: {', '.join(names) or 'none'}.", outside=True)
        if len(attachment.content) > ATTACHMENT_BYTES:
            raise ToolError(TOO_LARGE)
        return File(attachment.name, await asyncio.to_thread(spooled, attachment.content), mime=attachment.mime)


async def _fetch(ctx: Context, message_id: str) -> RawMail:
    wanted = read_id(message_id)
    mailboxes = {mailbox.id: mailbox for mailbox in await store.mailboxes_of(ctx, ctx.db)}
    mail = None
    if wanted.mailbox in mailboxes:
        work = partial(fetch_whole, folder_tag=wanted.folder_tag, uid=wanted.uid)
        mail = await in_mailbox(ctx, mailboxes[wanted.mailbox], work, FETCH_SECONDS)
    if not mail:
        raise ToolError(N_("That email is no longer where it was."), hint="Call search_mail for its new id.")
    return mail
