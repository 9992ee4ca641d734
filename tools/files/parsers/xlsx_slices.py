"""Handing a large .xlsx to the library as many small ones, since that holds a whole sheet at 70 bytes a cell."""

import re
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from .shared_strings import SHARED, SharedStrings
from .slices import Slice, cell_of, linked_paths, open_parts, pieces_of, slice_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

WORKBOOK = "xl/workbook.xml"
LINKS = "xl/_rels/workbook.xml.rels"
FRAME = ("_rels/.rels", WORKBOOK, LINKS, "xl/styles.xml")
STRINGS = "xl/sharedStrings.xml"
ROW = re.compile(rb"<(?:\w+:)?row[\s>/]")
MERGE = re.compile(rb"<(?:\w+:)?mergeCell\s")
ROW_OR_MERGE = re.compile(ROW.pattern + b"|" + MERGE.pattern)
NUMBERED = re.compile(rb"<(?:\w+:)?(?:row|c)\s(?:[^>]*\s)?r=")
STRING = re.compile(rb"<(?:\w+:)?si[\s>/]")
SHARED_CELL = re.compile(rb"""t=["']s["']([^>]*>\s*(?:<f[^>]*>(?:[^<]*</f>)?\s*)?<(?:\w+:)?v>)(?=\d)""")
DATA_END = re.compile(rb"</(?:\w+:)?sheetData>|sheetData\s*/>")
SHEET_START = b"<worksheet><sheetData>"
SHEET_END = b"</sheetData></worksheet>"
MERGES_START = b"<worksheet><sheetData/><mergeCells>"
MERGES_END = b"</mergeCells></worksheet>"


def _as_marked_text(cell: re.Match[bytes]) -> bytes:
    return b't="str"' + cell[1] + SHARED.encode()


def _opening_for(piece: bytes) -> bytes:
    """What a piece was cut from: the rows, or the merged cells that follow them."""
    return MERGES_START if MERGE.match(piece) else SHEET_START


def _closing_for(piece: bytes) -> bytes:
    last_tag = piece.rpartition(b"<")[2]
    if b"mergeCell" in last_tag:
        return MERGES_END
    return b"" if MERGE.match(piece) or DATA_END.search(piece) else SHEET_END


class SlicedXlsx:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        self._frame = {name: archive.read(self._names[name]) for name in FRAME if name in self._names}
        self._paths = self._find_sheets()
        self._strings = SharedStrings(self._shared_strings())

    def slices(self) -> Iterator[Slice]:
        for name, path in self._paths.items():
            rows_before = 0
            for index, xml in enumerate(pieces_of(self._archive, self._names[path.lower()], ROW_OR_MERGE)):
                marked = SHARED_CELL.sub(_as_marked_text, xml)
                start = _opening_for(xml) if index else b""
                book = self._open({path: start + marked + _closing_for(xml)})
                top = 0 if NUMBERED.search(xml) else rows_before
                yield self._strings.put_into(slice_of(book, name, top, has_merges=b"mergeCell" in xml))
                rows_before += len(ROW.findall(xml))

    def _find_sheets(self) -> dict[str, str]:
        """The path of each worksheet, by its name."""
        linked = linked_paths(self._frame[LINKS])
        paths = {}
        for sheet in ElementTree.fromstring(self._frame[WORKBOOK]).iterfind("{*}sheets/{*}sheet"):
            link = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
            if link in linked:
                paths[sheet.get("name", "")] = linked[link]
        return paths

    def _shared_strings(self) -> Iterator[str]:
        """Have the library read each piece of the strings, as a sheet that lists them."""
        if STRINGS.lower() not in self._names:
            return
        name, path = next(iter(self._paths.items()))
        for index, xml in enumerate(pieces_of(self._archive, self._names[STRINGS.lower()], STRING)):
            count = len(STRING.findall(xml))
            cells = b"".join(b'<row><c t="s"><v>%d</v></c></row>' % number for number in range(count))
            strings = (b"<sst>" if index else b"") + xml + b"</sst>"
            book = self._open({path: SHEET_START + cells + SHEET_END, STRINGS: strings})
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield from (str(cell_of(row[0])) for row in rows)
            yield from [""] * (count - len(rows))

    def _open(self, parts: dict[str, bytes]) -> "CalamineWorkbook":
        return open_parts(self._frame | parts)
