"""Setting a reminder, and telling whoever set one for someone else what became of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memory.store.database import Reader
from tools.kit.changes import Change, changing
from tools.kit.commands import ALREADY_ACTED
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import _
from tools.kit.phrases import Reading
from tools.kit.results import ToolResult

from . import api, display, store
from .addressees import for_whom
from .display import ShownEntry
from .entry import REMINDER, Entry, EntryData
from .timing import timing_of


async def set_reminder(
    ctx: Context,
    task: str,
    when: Reading,
    rule: str = "",
    who: str = "",
    data: EntryData | None = None,
    *,
    corrects: Mapping[str, Sequence[int]] | None = None,
) -> ToolResult[ShownEntry]:
    """Set a reminder. One that `corrects` an edited message takes the place of what that had set."""
    addressee, recipient = await for_whom(ctx, who, task)
    timing = timing_of(ctx, when, rule)
    data = replace(data or EntryData(), addressee=addressee)
    async with changing(ctx.with_words(who if recipient else "")) as change:
        change.stakes.crosses = recipient is not None
        if not corrects:
            return await api.add(change, REMINDER, task, timing, data=data, recipient=recipient)
        earlier = await reminder_to_correct(ctx, change.tx, corrects)
        if earlier.scope != ctx.space:
            raise ToolError(ALREADY_ACTED)
        await store.remove(change, earlier)
        added = await api.add(change, REMINDER, task, timing, data=data, recipient=recipient)
        replaced = "✏️ " + _("In place of: {item}", item=display.for_user(ctx, earlier))
        return change.done(added.output, f"{change.receipt}\n{replaced}", outside=ctx.is_outside(earlier))


async def reminder_to_correct(ctx: Context, reader: Reader, added: Mapping[str, Sequence[int]]) -> Entry:
    """The reminder that an edited message has set. Raises a ToolError if it has rung or is gone."""
    earlier = await store.find_added(ctx, reader, added)
    if not earlier:
        raise ToolError(ALREADY_ACTED)
    return earlier


async def tell_sender(change: Change, entry: Entry, sentence: str) -> None:
    """If another member set this reminder for the user, tell them. `sentence` is marked with `N_`."""
    if entry.recipient == change.ctx.user.id:
        await change.tell_user(entry.author, sentence, entry.text)
