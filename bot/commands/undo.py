"""The Undo button under a receipt."""

from bot.request import Request
from tools.kit.buttons import button
from tools.kit.undo import Undo, undo


@button(Undo, spent=True)
async def undo_change(request: Request, data: Undo) -> None:
    await undo(request.ctx, data.receipt)
