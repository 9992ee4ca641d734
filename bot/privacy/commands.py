"""/export, /erase, and the buttons that confirm an Erase or a Forget."""

from dataclasses import replace

from bot.request import Request
from memory.store.erasing import scrub_disk
from tools.facts.forgetting import ConfirmForget, ForgetCard
from tools.kit.approvals import ERASE_CALL, ConfirmErase, card_buttons, reopened_on_failure, settle, store_call
from tools.kit.buttons import button
from tools.kit.changes import changing
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing

from .erase import erase
from .export import export
from .forget import forget


@command("export", N_("Get a copy of all your data"), private=True)
async def send_export(request: Request) -> None:
    await export(request)


@command("erase", N_("Delete all your data"), private=True)
async def ask_to_erase(request: Request) -> None:
    question = _(
        "Erase all your memories, conversations, reminders, events, lists, logs, holdings, files and settings, and "
        "what you added in groups? There is no Undo. /export gives you a copy first."
    )
    async with changing(request.ctx) as change:
        call = await store_call(change, ERASE_CALL, {"everything": True})
        await change.send(Outgoing(question, [card_buttons(call, _("Erase"), ConfirmErase(call.id))]))


@button(ConfirmErase)
async def confirm_erase(request: Request, data: ConfirmErase) -> Reply:
    # Otherwise a rerun after a kill would store the user's name again.
    await request.runtime.inbox.save_incoming(request.entry, replace(request.incoming, name="", language=""))
    call = await settle(request.ctx, data.card)
    if not call or call.tool != ERASE_CALL:
        return None
    async with reopened_on_failure(request.ctx, call):
        if call.arguments:  # Without them, this is a rerun, and only the disk is left to do.
            await erase(request, call.id)
        await _scrub_disk_and_card(request)
    return _("Erased. Telegram keeps its own copy of this chat until you delete it there.")


@button(ConfirmForget)
async def confirm_forget(request: Request, data: ConfirmForget) -> Reply:
    call = await settle(request.ctx, data.card)
    if not call or call.tool != "forget":
        return None
    async with reopened_on_failure(request.ctx, call):
        if call.arguments:  # As in an Erase.
            await forget(request, call.id, ForgetCard(**call.arguments), with_similar=data.choice == "similar")
        await _scrub_disk_and_card(request)
    return _("Forgotten. Telegram keeps its own copy of the messages until you delete them there.")


async def _scrub_disk_and_card(request: Request) -> None:
    """Zero the deleted bytes, and replace the card in the chat, which may show the words."""
    await scrub_disk(request.ctx.db)
    if request.message_id:
        request.also_send(Outgoing("🗑 " + _("Done"), edit=request.message_id))
