"""Handing a large .ods to the library as many small ones, since that holds all its cells at once."""

import re
import zipfile
from collections.abc import Iterator

from .ods_merges import ods_merges
from .slices import Slice, open_parts, pieces_of, slice_of

CONTENT = "content.xml"
FRAME = ("mimetype", "META-INF/manifest.xml")
ROW = re.compile(rb"<table:table-row[\s>/]")
ROW_TAG = re.compile(rb"""<table:table-row(?=[\s>/])(?:[^>]*?number-rows-repeated=["'](\d+))?""")
ROW_GROUP = re.compile(rb"</?table:table-(?:row-group|header-rows|rows)\b[^>]*>")
TABLE_TAG = re.compile(rb"""(<table:table\s(?:[^>"']|"[^"]*"|'[^']*')*>)""")
TABLE_END = b"</table:table>"
DOCUMENT_END = b"</office:spreadsheet></office:body></office:document-content>"


def ods_sheets(archive: zipfile.ZipFile, xml: bytes, rows_before: int = 0) -> Iterator[Slice]:
    """A slice for each sheet in this XML, which is the archive's content or stands for a part of it."""
    book = open_parts({name: archive.read(name) for name in FRAME} | {CONTENT: xml})
    merged = ods_merges(xml, rows_before)
    for title in book.sheet_names:
        yield slice_of(book, title, rows_before, has_merges=False)._replace(merged=merged.get(title, []))


def ods_slices(archive: zipfile.ZipFile) -> Iterator[Slice]:
    head = b""  # It has the styles, which say whether a sheet is hidden.
    table_tag = b""
    rows_before = 0
    for piece in pieces_of(archive, CONTENT, ROW):
        for xml in TABLE_TAG.split(piece):
            if TABLE_TAG.match(xml):
                table_tag = xml
                rows_before = 0
            elif not table_tag:
                head += xml
            else:
                rows = ROW_GROUP.sub(b"", xml.partition(TABLE_END)[0])
                yield from ods_sheets(archive, head + table_tag + rows + TABLE_END + DOCUMENT_END, rows_before)
                rows_before += sum(int(repeated or 1) for repeated in ROW_TAG.findall(rows))
