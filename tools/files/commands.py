"""The documents and tables that are taken in."""

from tools.kit.commands import upload
from tools.kit.context import Context
from tools.kit.messages import File

from .parsers.formats import SUFFIXES
from .tools import take_in

OFFICE = "application/vnd.openxmlformats-officedocument"
SUFFIX_OF = {
    "application/pdf": ".pdf",
    "text/plain": ".txt",
    "text/csv": ".csv",
    f"{OFFICE}.wordprocessingml.document": ".docx",
    f"{OFFICE}.spreadsheetml.sheet": ".xlsx",
}


@upload(*SUFFIXES)
async def take_in_by_name(ctx: Context, file: File) -> str:
    return await take_in(ctx, file)


@upload(*SUFFIX_OF)
async def take_in_by_type(ctx: Context, file: File) -> str:
    """Take in a file whose name does not say what it is."""
    return await take_in(ctx, File((file.name or "file") + SUFFIX_OF[file.mime], file.content))
