"""Telling which messages of an inbox are new, in a session's thread."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from .folders import INBOX, OPENING_BYTES, Folder, RawMail, arrival_of, body_of, fetch, open_folder
from .queries import Criteria

if TYPE_CHECKING:
    from .client import Client

MOST_KNOWN = 200
MOST_FETCHED = 10
CLOCK_SLACK_SECONDS = 300
OLD_SECONDS = 2 * 86400  # What had arrived this long before the cursor's newest has only been moved into the inbox.


@dataclass(frozen=True)
class Cursor:
    """How far an inbox has been seen. The last two fields find the place again when the inbox is numbered anew."""

    validity: int
    last_uid: int
    arrived: float  # The latest arrival.
    known: list[str]  # The digests of the last messages.


class Search(NamedTuple):
    """What a watch looks for, and where the inbox stood when it was set."""

    watch_id: int
    criteria: Criteria
    validity: int
    after_uid: int


@dataclass(frozen=True)
class News:
    cursor: Cursor
    watches_by_uid: dict[int, list[int]]  # Each new message that matches, and the ids of the watches that it matches.
    newest: list[RawMail]  # The openings of the last of those.


class Fingerprint(NamedTuple):
    uid: int
    arrived: float
    digest: str  # Of the headers that tell messages apart.
    has_message_id: bool  # Without one, two messages can have the same digest.


def cursor_at_end(client: "Client") -> Cursor:
    """A cursor for which all that is in the inbox now is old."""
    inbox = open_folder(client, INBOX)
    return _advanced(Cursor(inbox.validity, 0, 0, []), _fingerprints(client, _last_uids(client, inbox)))


def look_for_news(client: "Client", cursor: Cursor, searches: Sequence[Search]) -> News | None:
    """What has come since the cursor. None if the inbox is as it was."""
    inbox = open_folder(client, INBOX)
    if inbox.validity == cursor.validity:
        start = cursor
        uids = _uids_after(client, inbox, cursor.last_uid)
        if not uids:
            return None
        prints = _fingerprints(client, uids[-MOST_KNOWN:])
        new = set(uids) - {each.uid for each in prints if each.has_message_id and each.digest in cursor.known}
    else:
        start = replace(cursor, validity=inbox.validity, last_uid=0)
        prints = _fingerprints(client, _last_uids(client, inbox))
        new = _new_after_renumbering(cursor, prints)
    moved_on = _advanced(start, prints)
    if not new:
        return News(moved_on, {}, [])
    since = datetime.fromtimestamp(max(cursor.arrived - OLD_SECONDS, 0), UTC).date()
    watches_by_uid: dict[int, list[int]] = {}
    for search in searches:
        after_uid = search.after_uid if search.validity == inbox.validity else 0
        for uid in client.matching(["SINCE", since, *search.criteria], f"UID {min(new)}:{max(new)}"):
            if uid in new and after_uid < uid <= moved_on.last_uid:
                watches_by_uid.setdefault(uid, []).append(search.watch_id)
    newest = fetch(client, inbox, sorted(watches_by_uid)[-MOST_FETCHED:], OPENING_BYTES)
    return News(moved_on, watches_by_uid, newest)


def _advanced(cursor: Cursor, prints: Sequence[Fingerprint]) -> Cursor:
    now = time.time()
    latest = max((each.arrived for each in prints), default=now - CLOCK_SLACK_SECONDS)
    arrived = max(cursor.arrived, min(latest, now))
    digests = [each.digest for each in prints]
    known = [digest for digest in cursor.known if digest not in digests] + digests
    last_uid = max((each.uid for each in prints), default=cursor.last_uid)
    return Cursor(cursor.validity, last_uid, arrived, known[-MOST_KNOWN:])


def _new_after_renumbering(cursor: Cursor, prints: Sequence[Fingerprint]) -> set[int]:
    """The unknown messages that are not older than the known ones, by their place and by their arrival."""
    first_known = min((each.uid for each in prints if each.digest in cursor.known), default=0)
    unknown = [each for each in prints if each.digest not in cursor.known]
    return {each.uid for each in unknown if each.uid > first_known and each.arrived >= cursor.arrived}


def _uids_after(client: "Client", inbox: Folder, last_uid: int) -> list[int]:
    if not inbox.size:
        return []
    # A range that ends in * holds the last message, whatever its start.
    return [uid for uid in client.matching([], f"UID {last_uid + 1}:*") if uid > last_uid]


def _last_uids(client: "Client", inbox: Folder) -> list[int]:
    if not inbox.size:
        return []
    return client.matching([], f"{max(inbox.size - MOST_KNOWN + 1, 1)}:*")


def _fingerprints(client: "Client", uids: Sequence[int]) -> list[Fingerprint]:
    prints = []
    wanted = ["INTERNALDATE", "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID DATE FROM SUBJECT)]<0.4000>"]
    for uid, fields in client.fetch(uids, wanted).items():
        headers = bytes(body_of(fields)).lower()
        digest = hashlib.blake2b(b" ".join(sorted(headers.split())), digest_size=6).hexdigest()
        prints.append(Fingerprint(uid, arrival_of(fields), digest, b"message-id:" in headers))
    return prints
