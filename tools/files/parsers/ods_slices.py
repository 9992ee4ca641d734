"""Handing a large .ods to the library as many small ones, since that holds all its cells at once."""

import re
import zipfile
from collections.abc import Iterator

from .slices import Slice, open_parts, pieces_of, slice_of

CONTENT = "content.xml"
FRAME = ("mimetype", "META-INF/manifest.xml")
ROW = re.compile(rb"<table:table-row[\s>/]")
ROW_TAG = re.compile(rb"""<table:table-row(?=[\s>/])(?:[^>]*?number-rows-repeated=["'](\d+))?""")
ROW_GROUP = re.compile(rb"</?table:table-(?:row-group|header-rows|rows)\b[^>]*>")
TABLE_TAG = re.compile(rb"""(<table:table\s(?:[^>"']|"[^"]*"|'[^']*')*>)""")
TABLE_END = b"</table:table>"
DOCUMENT_END = b"</office:spreadsheet></office:body></office:document-content>"


def ods_slices(archive: zipfile.ZipFile) -> Iterator[Slice]:
    frame = {name: archive.read(name) for name in FRAME}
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
                book = open_parts(frame | {CONTENT: head + table_tag + rows + TABLE_END + DOCUMENT_END})
                yield slice_of(book, book.sheet_names[0], rows_before, has_merges=False)
                rows_before += sum(int(repeated or 1) for repeated in ROW_TAG.findall(rows))
