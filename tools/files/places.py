"""How much of the children's memory a job on a file asks for. One that asks for half can run beside another."""

from contextlib import AbstractAsyncContextManager, nullcontext

from tools.kit.child_process import ALL_MEGABYTES, HALF_MEGABYTES, child_place
from tools.kit.spool import MOST_IN_MEMORY, Content

from .parsers.formats import BINARY_SUFFIXES

SMALL_FILE_BYTES = 100_000
SMALL_DATABASES_BYTES = 1_000_000


def megabytes_to_read(name: str, size: int) -> int:
    """A small PDF, Word file or workbook can unpack to a great deal."""
    is_small = size <= SMALL_FILE_BYTES and not name.lower().endswith(BINARY_SUFFIXES)
    return HALF_MEGABYTES if is_small else ALL_MEGABYTES


def megabytes_to_query(image_bytes: int) -> int:
    return HALF_MEGABYTES if image_bytes <= SMALL_DATABASES_BYTES else ALL_MEGABYTES


def place_to_copy(content: Content) -> AbstractAsyncContextManager[None]:
    """A place in which this process can hold a large content several times, as writing it to one row does."""
    return child_place() if len(content) > MOST_IN_MEMORY else nullcontext()
