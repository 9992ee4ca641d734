"""Ending a message: its reply, its receipts and its place in the inbox are committed together."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Text, bindparam, cast, func, update

from bot.agent import history
from bot.commands import questions
from bot.request import Request
from memory.store.database import Record
from memory.store.tables import receipts
from tools.kit.language import _
from tools.kit.messages import Button, Outgoing

MOST_UNDO_BUTTONS = 80
SHOW = (
    update(receipts)
    .where(receipts.c.source == bindparam("entry"), ~receipts.c.shown, receipts.c.text != "")
    .values(shown=True)
    # By its length, since some versions of SQLite get IS NULL wrong in RETURNING.
    .returning(*receipts.c["id", "text", "outside"], func.length(cast(receipts.c.undo, Text)).label("can_undo"))
)


async def finish(
    request: Request, message: Outgoing, *, by_agent: bool = False, acted: bool = True, for_retry: bool = False
) -> None:
    """`acted` is false when no tool can have run, which saves looking for receipts."""
    runtime, ctx, entry = request.runtime, request.ctx, request.entry
    async with runtime.db.transaction(ctx.chat.id) as tx:
        confirmed = sorted(await tx.rows(SHOW, {"entry": entry.id})) if acted else []
        message = _with_receipts(replace(message, edit=message.edit or entry.preview), confirmed)
        if message.text or message.markdown or message.file or message.edit:
            incoming = entry.incoming
            await runtime.outbox.put(
                tx, ctx.origin, ctx.user.id, message, bulk=incoming.kind == "task", series=incoming.series
            )
        if confirmed and not by_agent:
            events = ("A change whose words came from outside" if each.outside else each.text for each in confirmed)
            await history.note(tx, ctx.chat, ctx.user.id, "\n".join(events))
        await questions.close(tx, request, by_agent)
        for write in request.with_reply:
            await write(tx)
        await runtime.ledger.save(tx)
        await runtime.inbox.finish(tx, entry, for_retry=for_retry)
    request.with_reply.clear()  # They lead back to the request, which would keep its attachments until a collection.


def _with_receipts(message: Outgoing, confirmed: Sequence[Record]) -> Outgoing:
    undoable = [receipt for receipt in confirmed if receipt.can_undo][:MOST_UNDO_BUTTONS]

    def label(receipt: Record) -> str:
        return _("Undo") if len(confirmed) == 1 else f"{_('Undo')} {receipt.text.splitlines()[0][:40]}"

    return replace(
        message,
        text="\n\n".join(filter(None, [message.text, "\n".join(receipt.text for receipt in confirmed)])),
        buttons=[*message.buttons, *([Button(label(receipt), f"undo:{receipt.id}")] for receipt in undoable)],
    )
