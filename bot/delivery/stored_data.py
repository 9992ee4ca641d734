"""What Forget and Erase do with the messages in the inbox and the outbox."""

from collections.abc import Collection

from pydantic import ValidationError
from sqlalchemy import delete, update

from bot.messages import Incoming
from memory.store.batches import among
from memory.store.database import Database, Record
from memory.store.erasing import run_in_batches
from memory.store.tables import inbox, outbox
from memory.sweep import Removal, Sweep, matching_ids
from memory.transcripts import is_only_talk
from tools.kit.messages import Button
from tools.kit.stored_data import BookkeepingData, owned_by

from .inbox import INCOMING
from .outbox import OUTGOING

# The row stays, for its key. A message that is not answered yet is left whole.
EMPTY_INBOX = update(inbox).where(inbox.c.done.is_not(None)).values(incoming=None, progress=None)


class InboxData(BookkeepingData):
    name = "inbox"
    tables = (inbox,)

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        def gives_away(row: Record) -> bool:
            return sweep.is_in_turn(row.progress, row.id) or sweep.is_stated(_incoming_words(row.incoming), row.id)

        return [Removal(EMPTY_INBOX, await matching_ids(db, inbox, sweep.recalling_scopes, gives_away))]

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Empty what is kept for Retry in these groups if it quoted or looked up what may be the user's."""
        ids = await matching_ids(db, inbox, groups, _quotes_or_looks_up)
        await run_in_batches(db, EMPTY_INBOX, among(inbox, ids))

    async def erase(self, db: Database, user: int) -> None:
        await run_in_batches(db, EMPTY_INBOX, owned_by(inbox, user))


class OutboxData(BookkeepingData):
    name = "outbox"
    tables = (outbox,)

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        def gives_away(row: Record) -> bool:
            return sweep.is_stated(_outgoing_words(row.outgoing), None, row.at)

        return [Removal(delete(outbox), await matching_ids(db, outbox, sweep.scopes, gives_away))]


INBOX_DATA = InboxData()
OUTBOX_DATA = OutboxData()


def words_of(incoming: Incoming) -> list[str]:
    """People's words in a message, without its kinds, ids and buttons' actions."""
    file_names = [media.name for media in incoming.media]
    quotes = [piece.quote for piece in (incoming, *incoming.quoting_pieces)]
    return [incoming.text, *quotes, incoming.name, *file_names, *_labels(incoming.buttons)]


def _incoming_words(encoded: str | None) -> list[str]:
    if not encoded:
        return []
    try:
        return words_of(INCOMING.validate_json(encoded))
    except ValidationError:  # A damaged row must not stop a Forget, or escape it.
        return [encoded]


def _outgoing_words(encoded: str) -> list[str]:
    try:
        message = OUTGOING.validate_json(encoded)
    except ValidationError:
        return [encoded]
    words = [message.text, message.markdown, *_labels(message.buttons)]
    if message.file:
        words.append(message.file.name)
    return words


def _labels(buttons: list[list[Button]]) -> list[str]:
    return [button.label for row in buttons for button in row]


def _quotes_or_looks_up(row: Record) -> bool:
    if row.progress and not is_only_talk(row.progress):
        return True
    if not row.incoming:
        return False
    try:
        return bool(INCOMING.validate_json(row.incoming).with_quotes)
    except ValidationError:
        return True
