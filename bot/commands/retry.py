"""The Retry button under a turn that failed."""

from dataclasses import dataclass

from bot.agent import history
from bot.request import Request
from memory.store.tables import inbox
from tools.kit.buttons import ButtonData, button
from tools.kit.errors import ToolError
from tools.kit.language import N_


@dataclass(frozen=True)
class Retry(ButtonData):
    action = "retry"
    source: int  # The inbox id of the message that failed.


@button(Retry, spent=True)
async def retry(request: Request, data: Retry) -> None:
    ctx = request.ctx
    users_own = ctx.sees(inbox) & (inbox.c.author == ctx.user.id)
    async with ctx.db.transaction() as tx:
        if await request.runtime.inbox.retry(tx, data.source, users_own):
            await history.remove(tx, ctx.viewer, data.source)
        elif not request.entry.resumed:
            raise ToolError(N_("There is nothing of yours to try again there."))
