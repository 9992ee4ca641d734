"""The handlers for uploaded documents and tables, and for the buttons on their receipts."""

from dataclasses import replace

from tools.kit.buttons import button
from tools.kit.commands import Request, upload
from tools.kit.context import Context
from tools.kit.messages import File

from .buttons import Reread
from .correcting import correct_by_tap
from .parsers.formats import SUFFIXES
from .saving import save_upload
from .unpacking import take_in_email, take_in_zip

OFFICE = "application/vnd.openxmlformats-officedocument"
SUFFIX_OF = {
    "application/pdf": ".pdf",
    "text/plain": ".txt",
    "text/csv": ".csv",
    "text/vcard": ".vcf",
    "text/x-vcard": ".vcf",
    f"{OFFICE}.wordprocessingml.document": ".docx",
    f"{OFFICE}.spreadsheetml.sheet": ".xlsx",
}


@upload(*SUFFIXES)
async def save_by_suffix(ctx: Context, file: File) -> str:
    return await save_upload(ctx, file)


@upload(*SUFFIX_OF)
async def save_by_mime_type(ctx: Context, file: File) -> str:
    """Store a file whose name does not say what it is."""
    stem = file.name or "file"
    return await save_upload(ctx, replace(file, name=stem + SUFFIX_OF[file.mime]))


@upload(".zip")
async def unpack_zip(ctx: Context, file: File) -> str:
    return await take_in_zip(ctx, file)


@upload(".eml", "message/rfc822")
async def save_email(ctx: Context, file: File) -> str:
    name = file.name if file.name.lower().endswith(".eml") else f"{file.name or 'email'}.eml"
    return await take_in_email(ctx, replace(file, name=name))


@button(Reread, spent=True)
async def reread(request: Request, tap: Reread) -> None:
    result = await correct_by_tap(request.ctx, tap)
    request.tell_model(result.output, outside=True)
