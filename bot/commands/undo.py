"""The Undo button under a receipt."""

from functools import partial

from bot.request import Request
from tools.kit.buttons import button
from tools.kit.undo import RedrawAfterUndo, Undo, undo


@button(Undo, spent=True)
async def undo_change(request: Request, data: Undo) -> None:
    ctx = request.ctx
    row_ids = await undo(ctx, data.receipt)
    for redraw in ctx.services.registry.of(RedrawAfterUndo).values():
        for chat, edit in await redraw.run(ctx, row_ids.get(redraw.name, ())):
            put = partial(ctx.services.outbox.put, chat=chat, author=ctx.user.id, message=edit)
            request.writes_with_reply.append(put)
