"""The tools that write to logs. `query_table` reads them."""

from dataclasses import replace

from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.tables import TableSource
from tools.kit.tool import tool

from . import editing, store
from .editing import Logged, log_to_write, read_when
from .parsing import standard_name
from .tables import log_tables
from .units import standard_unit

TABLES = TableSource("logs", log_tables)
ABILITY = Ability("log_entry", "📒", N_("Expenses and other logs"), N_("I spent 3.50 on coffee"), place=50)


@tool(example=N_("I spent 3.50 on coffee."), words=("note", "unit"))
async def log_entry(
    ctx: Context, log: str, value: float | None = None, unit: str = "", note: str = "", when: str = "", space: str = ""
) -> ToolResult[Logged]:
    """Add a row to a log such as "expenses" or "weight". query_table reads a log: at, value, unit, note, who."""
    ctx = in_space(ctx, space)
    seen = await store.logs_of(ctx, ctx.db)
    target = log_to_write(ctx, seen, standard_name(log, {each.name for each in seen}))
    if not target.count:
        ctx = ctx.with_words(space, target.name)
    at = read_when(ctx, when) if when else ctx.now.timestamp()
    async with changing(ctx.within(target.space)) as change:
        return await editing.add(change, target, at, value, standard_unit(unit), note.strip())


@tool(example=N_("That coffee was 4.50, not 3.50."), words=("note", "unit"))
async def correct_log_entry(
    ctx: Context,
    id: int,
    value: float | None = None,
    unit: str = "",
    note: str = "",
    when: str = "",
    delete: bool = False,
    space: str = "",
) -> ToolResult[Logged]:
    """Change or delete a log's row. id is its rowid. Give only changes."""
    async with changing(in_space(ctx, space)) as change:
        old = await editing.require_entry(change, id)
        if delete:
            return await editing.remove(change, old)
        new = replace(old, unit=standard_unit(unit) or old.unit, note=note.strip() or old.note)
        if value is not None:
            new = replace(new, value=value)
        if when:
            new = replace(new, at=read_when(ctx, when))
        return await editing.correct(change, old, new)
