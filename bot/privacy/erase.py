"""Erase: removing a user's rows, and their words from other members' rows."""

from collections.abc import Sequence

from bot.membership.roster import ever_in
from bot.request import Request
from memory.store.database import Database
from memory.store.erasing import run_in_batches
from memory.sweep import Sweep, written_in_groups
from tools.kit.approvals import empty_call
from tools.kit.stored_data import StoredData

from .copies import find_copies
from .holding_turns import without_turns


async def erase(request: Request, card_id: int) -> None:
    """Erase the asker's data in steps, which need no room on the disk. After a kill it starts again, and finds less."""
    db = request.ctx.db
    user = request.ctx.user.id
    owners = sorted(request.ctx.services.registry.of(StoredData).values(), key=lambda owner: owner.erase_order)
    groups = set()
    for owner in owners:
        groups |= await owner.groups_of(db, user)
    fellow_members = await ever_in(db, groups)
    async with without_turns(request, {user, *groups, *fellow_members}, lambda entry: entry.incoming.user == user):
        await _remove_copies(db, owners, user, groups, card_id)
        # Here the bookkeeping is first, so that no Undo or Retry can bring back what a subject has taken out.
        for owner in sorted(owners, key=lambda owner: owner.erase_order, reverse=True):
            await owner.before_erase(db, user, groups)
        for owner in owners:
            await owner.erase(db, user)
        async with db.transaction() as tx:
            for owner in owners:
                await owner.finish_erase(tx, user, card_id)
            await empty_call(tx, card_id)
            tx.after(db.tell_all)


async def _remove_copies(db: Database, owners: Sequence[StoredData], user: int, groups: set[int], card_id: int) -> None:
    """Remove what repeats the user's words in these groups."""
    in_others_rows = []
    for owner in owners:
        in_others_rows += await owner.written_into_others(db, user)
    secret = await written_in_groups(db, user, groups, in_others_rows)
    sweep = Sweep(secret, groups, groups, card_id=card_id)
    for removal in await find_copies(db, owners, sweep):
        await run_in_batches(db, removal.statement, removal.which)
