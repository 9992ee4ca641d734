"""The documents and tables that are taken in."""

from functools import partial

from tools.files import take_in
from tools.isolated.formats import SUFFIXES
from tools.kit.context import Context

from ..messages import File
from .kit import upload

OFFICE = "application/vnd.openxmlformats-officedocument"
SUFFIX_OF = {
    "application/pdf": ".pdf",
    "text/plain": ".txt",
    "text/csv": ".csv",
    f"{OFFICE}.wordprocessingml.document": ".docx",
    f"{OFFICE}.spreadsheetml.sheet": ".xlsx",
}


async def _take_in_as(suffix: str, ctx: Context, file: File) -> str:
    """For a file whose name does not say what it is."""
    return await take_in(ctx, File((file.name or "file") + suffix, file.content))


upload(*SUFFIXES)(take_in)
for _mime, _suffix in SUFFIX_OF.items():
    upload(_mime)(partial(_take_in_as, _suffix))
