"""Keeping each chat's latest panel of a list up to date."""

import asyncio

from memory.store.scope import Viewer
from tools.kit import panels
from tools.kit.jobs import Runtime, job
from tools.kit.panels import ShownPanel

from . import store
from .panels import LIST, list_panel

GATHER_SECONDS = 0.3  # By then a tap has drawn its own panel, and quick ticks share an edit.
GAP_SECONDS = 2.7  # Telegram takes about 20 messages a minute in a group, edits included.


@job("List panels")
async def follow_lists(runtime: Runtime) -> None:
    """Redraw the panels that differ from their lists. It starts with all of them, so a kill leaves none behind."""
    changed_spaces: set[int | None] = {None}
    changed = asyncio.Event()
    changed.set()

    def note(space: int | None) -> None:
        changed_spaces.add(space)
        changed.set()

    store.on_change(runtime.db, note)
    panels.on_change(runtime.db, LIST, note)
    while await changed.wait():
        await asyncio.sleep(GATHER_SECONDS)
        changed.clear()
        spaces = None if None in changed_spaces else list(filter(None, changed_spaces))
        changed_spaces.clear()
        edited_in_group = False
        for panel in await panels.shown_panels(runtime.db, LIST, spaces):
            if await _redraw(runtime, panel) and panel.chat.id < 0:
                edited_in_group = True
        if edited_in_group:
            await asyncio.sleep(GAP_SECONDS)


async def _redraw(runtime: Runtime, panel: ShownPanel) -> bool:
    """Queue an edit of a panel, unless it is up to date or its chat no longer sees the list."""
    chat = panel.chat.id
    viewer = Viewer(panel.author, chat)
    title = ""
    if panel.space != chat:
        await runtime.membership.confirm(chat)
        household = runtime.membership.household_of(chat)
        if panel.space not in household.groups:
            return False
        viewer = household.viewer(chat, chat)
        title = household.groups[panel.space].title
    await runtime.services.use_language(panel.language)
    stored = await store.read_list(runtime.db, viewer, panel.space, panel.name)
    message = list_panel(stored, title, panel.start, edit=panel.message)
    look = panels.look_of(message)
    if look == panel.digest:
        return False
    message.panel = None
    message.only_edit = True
    async with runtime.db.transaction() as tx:
        if await panels.note_redrawn(tx, panel, look):
            await runtime.services.outbox.put(tx, panel.chat, panel.author, message, series=f"panel:{panel.id}")
    return True
