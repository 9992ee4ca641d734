"""Storing imported notes as memories."""

import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

from sqlalchemy import insert, select

from .episodes import episode_rows
from .filler import is_filler
from .hits import SHOWN_KINDS
from .importers.notes import Note
from .index import asks
from .store.batches import batches, pages
from .store.database import Database, Transaction
from .store.scope import Viewer, kept_in
from .store.tables import memories

BATCH = 1000
DIGESTS_A_PAGE = 5000

Rows = list[dict[str, object]]


class Progress(NamedTuple):
    """How many notes a batch had, and how many of them were new."""

    read: int
    added: int


class Digests:
    """A set of digests in a fifth of a set's memory, since an export can have 300,000 messages."""

    def __init__(self) -> None:
        self._by_start: defaultdict[str, str] = defaultdict(str)  # Those that start alike, end to end.

    def add(self, digest: str) -> None:
        self._by_start[digest[:3]] += digest

    def __contains__(self, digest: str) -> bool:
        return digest in self._by_start[digest[:3]]


@dataclass
class Importer:
    """Turns one file's notes into rows, batch by batch."""

    viewer: Viewer
    zone: tzinfo
    undated: float  # The time of a note that has none.
    known: Digests  # The digests of what has been imported into this space.
    file_id: int | None = None  # The stored file that the rows come and go with.
    added: int = 0
    _before: str = ""

    def rows_of(self, notes: Iterable[Note]) -> Rows:
        """The rows for those notes that are new and no filler."""
        rows = []
        for note in notes:
            digest = _digest_of(note)
            answers_question = note.kind != "answer" and asks(self._before)
            says_nothing = note.kind != "fact" and is_filler(note.text, answers_question=answers_question)
            self._before = note.text
            if digest in self.known or says_nothing or not note.text.strip():
                continue
            self.known.add(digest)
            self.added += 1
            rows += episode_rows(
                note.text,
                scope=self.viewer.scope,
                author=self.viewer.user,
                kind=note.kind if note.kind in ("fact", "answer", *SHOWN_KINDS) else "said",
                outside=note.outside or note.kind in SHOWN_KINDS,
                origin=(note.origin or "") if note.kind in SHOWN_KINDS else None,
                origin_id=self.file_id,
                speaker=note.speaker or "",
                at=_time_of(note, self.zone, self.undated),
                ended=note.ended,
                label=note.id,
                digest=digest,
            )
        return rows


async def known_digests(db: Database, viewer: Viewer) -> Digests:
    imported = select(*memories.c["id", "digest"]).where(kept_in(memories, viewer), memories.c.digest != "")
    known = Digests()
    async for page in pages(db, imported, DIGESTS_A_PAGE):
        for row in page:
            known.add(row.digest)
    return known


async def insert_imported(tx: Transaction, rows: Rows) -> None:
    if rows:
        await tx.execute(insert(memories), rows)
        tx.changed(memories)


async def add_notes(
    db: Database, user: int, notes: Sequence[Note], zone: tzinfo, undated: float
) -> AsyncIterator[Progress]:
    """Store notes in a user's own space, and yield after each batch."""
    viewer = Viewer(user, user)
    importer = Importer(viewer, zone, undated, await known_digests(db, viewer))
    for batch in batches(notes, BATCH):
        before = importer.added
        rows = importer.rows_of(batch)
        async with db.transaction() as tx:
            await insert_imported(tx, rows)
        yield Progress(len(batch), importer.added - before)


def _digest_of(note: Note) -> str:
    identity = ascii((note.id, note.speaker, str(note.at), note.text))
    return hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()


def _time_of(note: Note, zone: tzinfo, undated: float) -> float:
    if not note.at:
        return undated
    return note.at.replace(tzinfo=note.at.tzinfo or zone).timestamp()
