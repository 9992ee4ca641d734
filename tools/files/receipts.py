"""Showing the user how a file was read, with buttons for the likely corrections."""

import zlib
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from babel.dates import format_date

from tools.kit.decoding import CHECK_THE_LETTERS, CYRILLIC, READ_AS, WESTERN
from tools.kit.language import _
from tools.kit.messages import Button
from tools.kit.spool import Content
from tools.kit.times import locale_for

from .buttons import Choice, Reread
from .descriptions import Descriptions
from .parsers.chats import ExportedChat
from .parsers.examining import Examined
from .parsers.reading import NO_HEADER
from .parsers.sql_columns import WHICH_MARK, WHICH_ORDER
from .parsers.tables import LoadedTable, clipped

MOST_TABLES_IN_FULL = 3
MOST_ROWS_SHOWN = 3
LONGEST_ROW = 120
LONGEST_COLUMNS = 200


class Offer(NamedTuple):
    label: str
    choice: Choice
    row: int = 0


def reading_lines(examined: Examined, tables: Descriptions) -> list[str]:
    """The lines under a file's name."""
    lines = []
    if examined.telling_line:
        lines.append(_(CHECK_THE_LETTERS, line=examined.telling_line))
    if examined.lacks_table:
        lines.append("⚠️ " + _("I found no table in it, so I can only read it as text."))
    if examined.chat:
        lines.append(_chat_line(examined.chat))
    for index, (name, table) in enumerate(zip(tables, examined.loaded.tables, strict=True)):
        lines.append(
            _("Table {name}. Rows: {rows}, columns: {columns}", name=name, rows=table.height, columns=table.width)
        )
        is_in_full = index < MOST_TABLES_IN_FULL and not examined.is_own_text
        if is_in_full:
            lines += _content_lines(table)
        lines += [f"⚠️ {remark.for_user()}" for remark in table.remarks]
        if is_in_full:
            lines += _unlike_lines(table)
    return lines


def reading_buttons(file_id: int, content: Content, examined: Examined) -> list[list[Button]]:
    checksum = zlib.crc32(content)
    return [
        [Reread(file_id, checksum, offer.choice, offer.row).button(offer.label) for offer in offers]
        for offers in _offers(examined)
    ]


def _chat_line(chat: ExportedChat) -> str:
    if chat.is_damaged:
        return "⚠️ " + _(
            "It looks like an export from {app}, but is damaged, so I kept it only as a file.", app=chat.app
        )
    if chat.ambiguous_date:
        return "⚠️ " + _(
            "Has {date} the day or the month first? Then I will remember its messages.", date=chat.ambiguous_date
        )
    line = "🧠 " + _("Messages from {app} to remember: {count}", app=chat.app, count=chat.messages)
    days = [
        format_date(date.fromisoformat(day), locale=locale_for(None))
        for day in sorted({chat.first_day, chat.last_day})
        if day
    ]
    return f"{line} ({' – '.join(days)})" if days else line


def _content_lines(table: LoadedTable) -> Iterator[str]:
    if table.header_row == NO_HEADER:
        yield _("It has no header.")
    else:
        yield _("Columns: {names}", names=clipped(", ".join(table.names), LONGEST_COLUMNS))
    first, *last = (clipped(row, LONGEST_ROW) for row in table.ends.values())
    yield _("First: {row}", row=first)
    if last:
        yield _("Last: {row}", row=last[0])


def _unlike_lines(table: LoadedTable) -> Iterator[str]:
    """What the rows say that the remarks name."""
    shown = list(table.apart.items())[:MOST_ROWS_SHOWN] + list(table.left_out.items())[:MOST_ROWS_SHOWN]
    for number, text in sorted(shown):
        yield _("Row {number}: {row}", number=number, row=clipped(text, LONGEST_ROW))


def _offers(examined: Examined) -> Iterator[list[Offer]]:
    """Each row of buttons."""
    if examined.telling_line and examined.reading.code_page == CYRILLIC:
        yield [Offer(_(READ_AS[WESTERN]), Choice.WESTERN)]
    elif examined.telling_line:
        yield [Offer(_(READ_AS[CYRILLIC]), Choice.CYRILLIC)]
    tables = examined.loaded.tables
    asked = {remark.message for table in tables for remark in table.remarks}
    if WHICH_ORDER in asked or (examined.chat and examined.chat.ambiguous_date):
        yield [Offer(_("Day first"), Choice.DAY_FIRST), Offer(_("Month first"), Choice.MONTH_FIRST)]
    if WHICH_MARK in asked:
        yield [Offer(_("Decimal point"), Choice.DECIMAL_POINT), Offer(_("Decimal comma"), Choice.DECIMAL_COMMA)]
    if tables:
        yield from _row_offers(tables[0])


def _row_offers(table: LoadedTable) -> Iterator[list[Offer]]:
    if table.apart:
        yield [Offer(_("Leave out: {rows}", rows=_rows_label(table.apart)), Choice.LEAVE_OUT_APART)]
    if table.left_out:
        yield [Offer(_("Count as data: {rows}", rows=_rows_label(table.left_out)), Choice.KEEP_LEFT_OUT)]
    if table.header_row != NO_HEADER:
        yield [Offer(_("Row {row} is no header", row=table.header_row), Choice.HEADER_ROW, NO_HEADER)]
    elif table.height > 1:
        first = min(table.ends)
        yield [Offer(_("Row {row} is the header", row=first), Choice.HEADER_ROW, first)]


def _rows_label(rows: dict[int, str]) -> str:
    label = ", ".join(map(str, list(rows)[:MOST_ROWS_SHOWN]))
    return f"{label}…" if len(rows) > MOST_ROWS_SHOWN else label
