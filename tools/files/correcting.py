"""Correcting how a stored file is read."""

import zlib
from dataclasses import dataclass, replace

from tools.kit.changes import CHANGED, changing
from tools.kit.context import Context
from tools.kit.decoding import CYRILLIC, WESTERN, CodePage
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File
from tools.kit.results import ToolResult
from tools.kit.spool import Content

from . import store
from .buttons import Choice, Reread
from .lookup import require_file, require_writable
from .parsers.reading import DecimalMark, Reading, RowChoices
from .saving import check_quota, confirm, describe, examine_in_child, limit_undo
from .store import StoredFile

ALREADY_SO = N_("That is how I read it already.")


@dataclass(frozen=True)
class Correction:
    """What is unset stays as it is."""

    header_row: int | None = None
    leave_out: tuple[int, ...] = ()
    keep: tuple[int, ...] = ()
    separator: str = ""
    day_first: bool | None = None
    decimal_mark: DecimalMark | None = None
    code_page: CodePage | None = None

    def applied_to(self, reading: Reading, sheet: str) -> Reading:
        before = reading.sheets.get(sheet, RowChoices())
        rows = RowChoices(
            header_row=before.header_row if self.header_row is None else self.header_row,
            left_out=tuple(sorted({*before.left_out, *self.leave_out}.difference(self.keep))),
            kept=tuple(sorted({*before.kept, *self.keep}.difference(self.leave_out))),
        )
        return replace(
            reading,
            code_page=self.code_page or reading.code_page,
            separator=self.separator or reading.separator,
            day_first=reading.day_first if self.day_first is None else self.day_first,
            decimal_mark=self.decimal_mark or reading.decimal_mark,
            sheets=reading.sheets if rows == before else reading.sheets | {sheet: rows},
        )


async def correct_by_name(ctx: Context, name: str, correction: Correction) -> ToolResult[str]:
    """Correct a table, or a file and its first table."""
    if len(correction.separator) > 1 or correction.separator.isalnum() or correction.separator in set('"\r\n'):
        raise ToolError("The separator is one character, such as ; or a tab.")
    files = await store.files_of(ctx, ctx.db)
    holders = [file.name for file in files if name.lower() in file.tables]
    file = require_file(ctx, files, holders[0] if holders else name)
    await require_writable(ctx, file)
    table = file.tables.get(name.lower()) or next(iter(file.tables.values()), None)
    content = await store.content_of(ctx, file)
    if content is None:
        raise ToolError(CHANGED)
    return await _correct(ctx, file, content, correction, table.sheet if table else "")


async def correct_by_tap(ctx: Context, tap: Reread) -> ToolResult[str]:
    file = next((file for file in await store.files_of(ctx, ctx.db) if file.id == tap.file), None)
    content = await store.content_of(ctx, file) if file else None
    if not file or content is None or zlib.crc32(content) != tap.checksum:
        raise ToolError(N_("That file has since been replaced or deleted."))
    table = next(iter(file.tables.values()), None)
    corrections = {
        Choice.WESTERN: Correction(code_page=WESTERN),
        Choice.CYRILLIC: Correction(code_page=CYRILLIC),
        Choice.DAY_FIRST: Correction(day_first=True),
        Choice.MONTH_FIRST: Correction(day_first=False),
        Choice.DECIMAL_POINT: Correction(decimal_mark="."),
        Choice.DECIMAL_COMMA: Correction(decimal_mark=","),
        Choice.HEADER_ROW: Correction(header_row=tap.row),
        Choice.LEAVE_OUT_APART: Correction(leave_out=tuple(table.apart if table else ())),
        Choice.KEEP_LEFT_OUT: Correction(keep=tuple(table.left_out if table else ())),
    }
    return await _correct(ctx, file, content, corrections[tap.choice], table.sheet if table else "")


async def _correct(
    ctx: Context, file: StoredFile, content: Content, correction: Correction, sheet: str
) -> ToolResult[str]:
    reading = correction.applied_to(file.reading, sheet)
    if reading == file.reading:
        raise ToolError(ALREADY_SO)
    examined = await examine_in_child(ctx, File(file.name, content), reading)
    if examined.reading == file.reading:  # Such as a code page for what is Unicode.
        raise ToolError(ALREADY_SO)
    async with changing(ctx.within(file.space)) as change:
        stored_files = await store.files_of(change.ctx, change.tx)
        if file not in stored_files or not await store.has_content(change.tx, file, content):
            raise ToolError(CHANGED)
        parsed = await describe(change, file.name, examined, stored_files, file)
        await store.reread(change, file, parsed)
        await limit_undo(change)
        await check_quota(change, file.author)
        heading = _("{name}, read anew", name=file.name)
        return confirm(change, file.id, File(file.name, content), examined, parsed, heading)
