"""The handlers for uploaded documents and tables."""

from tools.kit.commands import upload
from tools.kit.context import Context
from tools.kit.messages import File

from .parsers.formats import SUFFIXES
from .saving import save_upload

OFFICE = "application/vnd.openxmlformats-officedocument"
SUFFIX_OF = {
    "application/pdf": ".pdf",
    "text/plain": ".txt",
    "text/csv": ".csv",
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
    return await save_upload(ctx, File(stem + SUFFIX_OF[file.mime], file.content))
