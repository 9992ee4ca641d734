"""Taking the files out of a zip or an email, within limits."""

import io
import re
import shutil
import zipfile
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.messages import File

MOST_FILES = 30
LARGEST_MB = 20
MOST_MB = 40
NESTING = (".zip",)
ENCRYPTED = 1  # A bit of an entry's flags.
# The others cannot be stopped at a size while they are unpacked.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
# What ChatGPT and Claude put beside their conversations: the same again as a page, and the account's details.
EXPORT_MARKS = {"chat.html", "user.json", "users.json"}


class Unpacked(NamedTuple):
    files: list[File]
    passed_over: list[str]  # The names of those whose kind is not taken in.


def unpack_zip(content: bytes, suffixes: Collection[str]) -> Unpacked:
    """Unpack the files that have one of these suffixes."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = [entry for entry in archive.infolist() if _name_of(entry) and not _is_hidden(entry.filename)]
        names = {_name_of(entry) for entry in entries}
        if names & EXPORT_MARKS and any(map(CONVERSATIONS.fullmatch, names)):
            entries = [entry for entry in entries if CONVERSATIONS.fullmatch(_name_of(entry))]
        wanted = [entry for entry in entries if _is_wanted(_name_of(entry), suffixes)]
        _check_limits(wanted)
        files = [File(_name_of(entry), _content_of(archive, entry)) for entry in wanted]
    return Unpacked(files, [_name_of(entry) for entry in entries if not _is_wanted(_name_of(entry), suffixes)])


def unpack_email(content: bytes, suffixes: Collection[str]) -> Unpacked:
    """The attachments that have one of these suffixes. An email's text names them all."""
    from tools.kit.emails import parse_email

    by_content = {attachment.content: attachment.name for attachment in parse_email(content).attachments}
    files = [File(name, attached) for attached, name in by_content.items() if _is_wanted(name, suffixes)]
    return Unpacked(files[:MOST_FILES], [file.name for file in files[MOST_FILES:]])


def _content_of(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Unpack an entry a piece at a time, which stops at the size that it claims and makes no second copy."""
    content = io.BytesIO(bytes(entry.file_size))
    with archive.open(entry) as opened:
        shutil.copyfileobj(opened, content)
    content.truncate()
    return content.getvalue()


def _name_of(entry: zipfile.ZipInfo) -> str:
    return re.split(r"[/\\]", entry.filename)[-1]


def _is_hidden(path: str) -> bool:
    return "__MACOSX" in path or PurePosixPath(path).name.startswith(".")


def _is_wanted(name: str, suffixes: Collection[str]) -> bool:
    suffix = PurePosixPath(name).suffix.lower()
    return suffix in suffixes and suffix not in NESTING


def _check_limits(entries: list[zipfile.ZipInfo]) -> None:
    sizes = [entry.file_size for entry in entries]
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_MB << 20 or max(sizes, default=0) > LARGEST_MB << 20:
        message = N_("From a zip I take up to {count} files, of up to {largest} MB each and {total} MB in all.")
        raise ToolError(message, count=MOST_FILES, largest=LARGEST_MB, total=MOST_MB)
    if any(entry.flag_bits & ENCRYPTED or entry.compress_type not in METHODS for entry in entries):
        raise ToolError(N_("That zip has a password, or is packed in an unusual way. Unpack it and send its files."))
