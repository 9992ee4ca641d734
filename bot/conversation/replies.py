"""Ending a message: its reply, its receipts and its place in the inbox are committed together."""

from collections.abc import Sequence
from dataclasses import replace

from bot import questions
from bot.agent import history
from bot.request import Request
from tools.kit.language import _
from tools.kit.messages import Outgoing
from tools.kit.receipts import ShownReceipt, mark_shown
from tools.kit.undo import Undo

MOST_UNDO_BUTTONS = 80
MOST_OTHER_BUTTONS = 12
LONGEST_UNDO_LABEL = 40


async def finish(
    request: Request, message: Outgoing, *, by_agent: bool = False, acted: bool = True, for_retry: bool = False
) -> None:
    """Commit the reply to a message, and all that goes with it.

    `acted` is false when no tool can have run, which saves looking for receipts.
    """
    runtime = request.runtime
    ctx = request.ctx
    entry = request.entry
    async with runtime.db.transaction(ctx.chat.id) as tx:
        receipts = []
        if acted:
            receipts = await mark_shown(tx, entry.id)
        message = replace(message, edit=message.edit or entry.preview)
        message = _with_receipts(message, receipts)
        if request.footnote:
            message.text = f"{message.text}\n\n{request.footnote}".strip()
        if message.text or message.markdown or message.file or message.edit:
            is_task = entry.incoming.kind == "task"
            await runtime.outbox.put(tx, ctx.origin, ctx.user.id, message, bulk=is_task, series=entry.incoming.series)
        if receipts and not by_agent:
            await history.note(tx, ctx.chat, ctx.user.id, "\n".join(map(_for_model, receipts)))
        await questions.close_if_over(tx, request, by_agent)
        for write in request.writes_with_reply:
            await write(tx)
        await runtime.ledger.save(tx)
        await runtime.inbox.finish(tx, entry, for_retry=for_retry)
    # They lead back to the request, which would keep its attachments until a collection.
    request.writes_with_reply.clear()


def _with_receipts(message: Outgoing, receipts: Sequence[ShownReceipt]) -> Outgoing:
    """The message with the receipts under its text, and an Undo button for each that has one."""
    confirmations = "\n".join(receipt.text for receipt in receipts)
    text = "\n\n".join(part for part in (message.text, confirmations) if part)
    buttons = list(message.buttons)
    has_room_for_all = sum(len(row) for receipt in receipts for row in receipt.buttons) <= MOST_OTHER_BUTTONS
    for receipt in [receipt for receipt in receipts if receipt.can_undo or receipt.buttons][:MOST_UNDO_BUTTONS]:
        if has_room_for_all:
            buttons += receipt.buttons
        if not receipt.can_undo:
            continue
        label = _("Undo")
        if len(receipts) > 1:
            first_line = receipt.text.splitlines()[0]
            label += f" {first_line[:LONGEST_UNDO_LABEL]}"
        buttons.append([Undo(receipt.id).button(label)])
    return replace(message, text=text, buttons=buttons)


def _for_model(receipt: ShownReceipt) -> str:
    text = "A change whose words came from outside" if receipt.outside else receipt.text
    if not receipt.row_id:
        return text
    first_line, line_break, rest = text.partition("\n")
    return f"{first_line} (id {receipt.row_id}){line_break}{rest}"
