"""Searching and fetching in a session's thread. Folders are opened read-only, and every fetch only peeks."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from tools.kit.spool import Content

from .queries import Criteria

if TYPE_CHECKING:
    from .client import Client

INBOX = "INBOX"
ARCHIVE_FLAGS = {b"\\all", b"\\archive"}
MOST_ARCHIVES = 2
MOST_DATED = 300  # Of a folder's matches, the last ones. An archive is not in the order of arrival.
FIRST_STRETCH = 1000  # Messages that are searched at a time, from a folder's end.
FURTHER_STRETCH = 20_000
OPENING_BYTES = 48_000
MESSAGE_BYTES = 30 << 20  # Enough for an attachment of 20 MB.


@dataclass(frozen=True)
class Folder:
    name: str
    validity: int  # Its UIDVALIDITY. When that changes, a UID may come to name another message.
    size: int  # How many messages it holds.

    @property
    def tag(self) -> str:
        """What stands for its name and its validity in a message's id."""
        return hashlib.blake2b(f"{self.validity} {self.name}".encode(), digest_size=4).hexdigest()


@dataclass(frozen=True)
class RawMail:
    folder: Folder
    uid: int
    arrived: float
    is_unread: bool
    content: Content
    is_cut: bool


@dataclass(frozen=True)
class Matches:
    newest: list[RawMail]
    has_more: bool


def open_folder(client: "Client", name: str) -> Folder:
    state = client.select_folder(name, readonly=True)
    return Folder(name, state[b"UIDVALIDITY"], state[b"EXISTS"])


def search_folders(client: "Client", criteria: Criteria, most: int) -> Matches:
    """The openings of the newest matches in the inbox and in each archive."""
    found: list[RawMail] = []
    has_more = False
    for name in [INBOX, *_archives(client)]:
        folder = open_folder(client, name)
        uids = _last_matches(client, folder, criteria, most + 1)
        has_more |= len(uids) > most
        dates = client.fetch(uids[-MOST_DATED:], ["INTERNALDATE"])
        by_arrival = sorted((arrival_of(fields), uid) for uid, fields in dates.items())
        newest = [uid for _arrived, uid in by_arrival[-most:]]
        in_other_folders = {mail.content for mail in found}  # Gmail's All Mail holds the inbox too.
        found += [mail for mail in fetch(client, folder, newest, OPENING_BYTES) if mail.content not in in_other_folders]
    return Matches(found, has_more)


def fetch_whole(client: "Client", folder_tag: str, uid: int) -> RawMail | None:
    """A message, or None if it has left its folder or the folder has been numbered anew."""
    for name in [INBOX, *_archives(client)]:
        folder = open_folder(client, name)
        if folder.tag == folder_tag:
            return next(iter(fetch(client, folder, [uid], MESSAGE_BYTES)), None)
    return None


def fetch(client: "Client", folder: Folder, uids: Sequence[int], most_bytes: int) -> list[RawMail]:
    """The first bytes of some messages of the open folder."""
    mails = []
    for uid, fields in client.fetch(uids, ["INTERNALDATE", "FLAGS", f"BODY.PEEK[]<0.{most_bytes}>"]).items():
        content = body_of(fields)
        is_unread = b"\\Seen" not in fields.get(b"FLAGS", ())
        mails.append(RawMail(folder, uid, arrival_of(fields), is_unread, content, len(content) >= most_bytes))
    return mails


def arrival_of(fields: dict[bytes, Any]) -> float:
    arrived = fields.get(b"INTERNALDATE")
    return arrived.timestamp() if isinstance(arrived, datetime) else 0


def body_of(fields: dict[bytes, Any]) -> Content:
    """The one section that a fetch asked for. Servers differ in how they spell its name back."""
    sections = (value for name, value in fields.items() if name.startswith(b"BODY[") and isinstance(value, Content))
    return next(sections, b"")


def _last_matches(client: "Client", folder: Folder, criteria: Criteria, enough: int) -> list[int]:
    """Search backwards until there are enough matches. All of a large folder's would not fit in one answer."""
    uids: list[int] = []
    end = folder.size
    stretch = FIRST_STRETCH
    while end and len(uids) < enough:
        before = max(end - stretch, 0)
        uids = client.matching(criteria, f"{before + 1}:{end}") + uids
        end = before
        stretch = FURTHER_STRETCH
    return uids


def _archives(client: "Client") -> list[str]:
    """The folders that the server marks as All or Archive, or else one that is called Archive."""
    marked = []
    named = []
    for flags, delimiter, name in client.list_folders():
        lowered = {flag.lower() for flag in flags}
        if b"\\noselect" in lowered:
            continue
        if lowered & ARCHIVE_FLAGS:
            marked.append(name)
        elif name.removeprefix(INBOX + (delimiter or b"").decode()).lower() == "archive":
            named.append(name)
    return (marked or named)[:MOST_ARCHIVES]
