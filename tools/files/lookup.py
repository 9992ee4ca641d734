"""Finding a chat's file by the name that someone gave."""

from collections.abc import Sequence

from tools.kit.context import Context, User
from tools.kit.decoding import CodePage, code_page_of
from tools.kit.errors import ToolError
from tools.kit.spaces import meant_by_name

from . import store
from .names import safe_name
from .parsers.reading import Reading
from .store import StoredFile

MOST_NAMES_SUGGESTED = 20


def find_file(ctx: Context, files: Sequence[StoredFile], name: str) -> StoredFile | None:
    """The file with this name, in any letter case: the chat's own, and else a group's."""
    return meant_by_name(ctx, name, _namesakes(files, name))


def require_file(ctx: Context, files: Sequence[StoredFile], name: str) -> StoredFile:
    file = find_file(ctx, files, name)
    if not file:
        raise no_such_file(ctx, files)
    return file


async def space_to_write(ctx: Context, name: str) -> int:
    """Where a file of this name is saved. A name alone finds a group's only if the user has written to it."""
    if ctx.named_space or not ctx.household.groups:
        return ctx.space
    namesakes = _namesakes(await store.files_of(ctx, ctx.db), name)
    written = [file for file in namesakes if await store.has_written_to(ctx, file)]
    found = meant_by_name(ctx, name, written)
    return found.space if found else ctx.space


async def require_writable(ctx: Context, file: StoredFile) -> None:
    """Raise a ToolError for a group's file that its name alone is not enough to change."""
    if file.space != await space_to_write(ctx, file.name):
        title = ctx.title_of(file.space)
        raise ToolError(f"That file is in the group {title}. If the user means it, give that as space.")


def code_page_for(user: User, reading: Reading) -> CodePage:
    """The one that a file was stored or corrected with, and else that of the user's language."""
    return reading.code_page or code_page_of(user.language)


def _namesakes(files: Sequence[StoredFile], name: str) -> list[StoredFile]:
    wanted = safe_name(name).casefold()
    return [file for file in files if file.name.casefold() == wanted]


def no_such_file(ctx: Context, files: Sequence[StoredFile]) -> ToolError:
    newest = [file.name for file in files[:MOST_NAMES_SUGGESTED]]
    return ToolError(
        f"There is no such file. The newest here: {newest}", outside=ctx.distrusts(file.author for file in files)
    )
