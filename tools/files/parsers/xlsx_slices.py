"""Handing a large .xlsx to the library as many small ones, since that holds a whole sheet at 70 bytes a cell."""

import re
import zipfile
from array import array
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from tools.kit.spool import Spool

from .slices import Slice, cell_of, open_parts, pieces_of, slice_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

WORKBOOK = "xl/workbook.xml"
LINKS = "xl/_rels/workbook.xml.rels"
FRAME = ("_rels/.rels", WORKBOOK, LINKS, "xl/styles.xml")
STRINGS = "xl/sharedStrings.xml"
ROW = re.compile(rb"<(?:\w+:)?row[\s>/]")
NUMBERED = re.compile(rb"<(?:\w+:)?(?:row|c)\s(?:[^>]*\s)?r=")
STRING = re.compile(rb"<(?:\w+:)?si[\s>/]")
SHARED_CELL = re.compile(rb"""t=["']s["'][^>]*>\s*(?:<f[^>]*>(?:[^<]*</f>)?\s*)?<(?:\w+:)?v>(?=\d)""")
SHARED = "\ufdd0"  # This is no character, so it can mark the number of a shared string.
SHEET_START = b"<worksheet><sheetData>"
SHEET_END = b"</sheetData></worksheet>"


class SlicedXlsx:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        self._frame = {name: archive.read(self._names[name]) for name in FRAME if name in self._names}
        self._paths = self._find_sheets()
        self._ends = array("I", [0])  # Of each shared string.
        with Spool() as spool:
            for text in self._shared_strings():
                self._ends.append(self._ends[-1] + spool.write(text.encode()))
            self._strings = spool.content()

    def slices(self) -> Iterator[Slice]:
        for name, path in self._paths.items():
            rows_before = 0
            for index, xml in enumerate(pieces_of(self._archive, self._names[path.lower()], ROW)):
                marked = SHARED_CELL.sub(f't="str"><v>{SHARED}'.encode(), xml)
                book = self._open({path: (SHEET_START if index else b"") + marked + SHEET_END})
                top = 0 if NUMBERED.search(xml) else rows_before
                found = slice_of(book, name, top, has_merges=b"mergeCell" in xml)
                yield found._replace(rows=([*map(self._unshared, row)] for row in found.rows))
                rows_before += len(ROW.findall(xml))

    def _unshared(self, cell: str | float) -> str | float:
        if not isinstance(cell, str) or not cell.startswith(SHARED):
            return cell
        number = int(cell[1:])
        return str(self._strings[self._ends[number] : self._ends[number + 1]], "utf-8")

    def _find_sheets(self) -> dict[str, str]:
        """The path of each worksheet, by its name."""
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(self._frame[LINKS])}
        paths = {}
        for sheet in ElementTree.fromstring(self._frame[WORKBOOK]).iterfind("{*}sheets/{*}sheet"):
            link = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
            path = str(PurePosixPath("/xl", targets[link])).removeprefix("/")
            if "chartsheets/" not in path:
                paths[sheet.get("name", "")] = path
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
            sheet = self._open({path: SHEET_START + cells + SHEET_END, STRINGS: strings}).get_sheet_by_name(name)
            rows = sheet.to_python(skip_empty_area=False)
            yield from (str(cell_of(row[0])) for row in rows)
            yield from [""] * (count - len(rows))

    def _open(self, parts: dict[str, bytes]) -> "CalamineWorkbook":
        return open_parts(self._frame | parts)
