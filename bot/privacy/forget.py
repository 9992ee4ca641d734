"""Forget: removing what a card listed, and every copy of it, in one transaction."""

from bot.membership.roster import ever_in
from bot.request import Request
from memory.forgetting import Target
from memory.store.tables import memories
from memory.sweep import Sweep, memories_after_card
from tools.facts.forgetting import ForgetCard
from tools.kit.approvals import empty_call
from tools.kit.stored_data import StoredData

from .copies import find_copies
from .holding_turns import without_turns


async def forget(request: Request, card_id: int, card: ForgetCard, *, with_similar: bool) -> None:
    ctx = request.ctx
    db = ctx.db
    ids = list(card.ids)
    spaces = list(card.spaces)
    if with_similar:
        ids += card.similar_ids
        spaces += card.similar_spaces
    # Only the groups of which the card showed something.
    viewer = ctx.viewer.within(map(db.scope_now, spaces))
    target = await Target.of(db, viewer, card.words, ids, card.turn_ids)
    scopes = {ctx.chat.id, *viewer.groups} | {row.scope for row in target.rows}
    # Members' private chats recall a group's memories, so their traces can hold it too.
    recalling_scopes = scopes | {row.author for row in target.rows} | await ever_in(db, scopes)
    sweep = Sweep(
        target.secret, scopes, recalling_scopes, card_shown_at=card.asked, card_source=card.source, card_id=card_id
    )
    async with without_turns(request, recalling_scopes, lambda entry: entry.incoming.chat.id == ctx.origin.id):
        newer = await memories_after_card(db, viewer, sweep, card.newest)
        holders = await target.holders(db, viewer, newer)
        removals = await find_copies(db, ctx.services.registry.of(StoredData).values(), sweep, holders)
        async with db.transaction() as tx:
            for removal in removals:
                await tx.execute(removal.statement.where(removal.which))
            tx.changed(memories)
            await empty_call(tx, card_id)
