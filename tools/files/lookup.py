"""Finding a chat's file by the name that someone gave."""

from collections.abc import Sequence

from tools.kit.errors import ToolError

from .names import safe_name
from .store import StoredFile

MOST_NAMES_SUGGESTED = 20


def find_file(files: Sequence[StoredFile], name: str) -> StoredFile | None:
    """The file with this name, in any letter case."""
    wanted = safe_name(name).casefold()
    return next((file for file in files if file.name.casefold() == wanted), None)


def require_file(files: Sequence[StoredFile], name: str) -> StoredFile:
    file = find_file(files, name)
    if not file:
        raise no_such_file(files)
    return file


def no_such_file(files: Sequence[StoredFile]) -> ToolError:
    newest = [file.name for file in files[:MOST_NAMES_SUGGESTED]]
    return ToolError(f"There is no such file. The newest here: {newest}")
