"""Handing a large .xlsb to the library as many small ones. Its parts are runs of records, as [MS-XLSB] describes."""

import io
import zipfile
from collections.abc import Iterator
from typing import IO

from . import slices
from .shared_strings import SHARED, SharedStrings
from .slices import Slice, cell_of, linked_paths, open_parts, slice_of

WORKBOOK = "xl/workbook.bin"
LINKS = "xl/_rels/workbook.bin.rels"
FRAME = ("_rels/.rels", WORKBOOK, LINKS, "xl/styles.bin")
STRINGS = "xl/sharedStrings.bin"
XML_BYTES_A_BYTE = 3  # The same cells take so much more room as XML.
# Kinds of record.
ROW = 0
TEXT_CELL_FOR_SHARED = {7: 6, 18: 17}  # The second is a short form, which names no column.
STRING = 19
DATA_START = 145
DATA_END = 146
SHEET = 156
SHEET_END = 130
MERGE = 176
MERGES_START = 177
MERGES_END = 178


def xlsb_slices(archive: zipfile.ZipFile) -> Iterator[Slice]:
    frame = {name: archive.read(name) for name in FRAME if name in archive.namelist()}
    paths = linked_paths(frame[LINKS])
    strings = SharedStrings(_shared_strings(archive))
    for kind, body in _records(archive, WORKBOOK):
        if kind != SHEET:
            continue
        fields = io.BytesIO(body[8:])
        path = paths.get(_read_text(fields))
        title = _read_text(fields)
        for piece in _pieces(archive, path) if path else ():
            yield strings.put_into(slice_of(open_parts(frame | {str(path): piece}), title))


def _pieces(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    """Sheets that each have the next few rows. The last ones have what follows the rows, such as merged cells."""
    head = b""
    piece = bytearray()
    for kind, body in _records(archive, path):
        is_full = len(piece) * XML_BYTES_A_BYTE > slices.SLICE_BYTES
        if kind == ROW and is_full:
            yield head + piece + _record(DATA_END) + _record(SHEET_END)
            piece.clear()
        if kind == MERGE and is_full:
            yield head + piece + _record(MERGES_END) + _record(SHEET_END)
            piece = bytearray(_record(DATA_END) + _record(MERGES_START, bytes(4)))
        if kind in TEXT_CELL_FOR_SHARED:
            mark = f"{SHARED}{int.from_bytes(body[-4:], 'little')}"
            text = len(mark).to_bytes(4, "little") + mark.encode("utf-16-le")
            piece += _record(TEXT_CELL_FOR_SHARED[kind], body[:-4] + text)
        else:
            piece += _record(kind, body)
        if kind == DATA_START:
            head = bytes(piece)
            piece.clear()
    yield head + piece


def _shared_strings(archive: zipfile.ZipFile) -> Iterator[str]:
    for kind, body in _records(archive, STRINGS) if STRINGS in archive.namelist() else ():
        if kind == STRING:
            yield str(cell_of(_read_text(io.BytesIO(body[1:]))))


def _records(archive: zipfile.ZipFile, path: str) -> Iterator[tuple[int, bytes]]:
    with archive.open(path) as unbuffered, io.BufferedReader(unbuffered) as part:  # type: ignore[type-var]
        while part.peek(1):
            kind = _read_number(part)
            yield kind, part.read(_read_number(part))


def _record(kind: int, body: bytes = b"") -> bytes:
    return _written_number(kind) + _written_number(len(body)) + body


def _read_number(part: IO[bytes]) -> int:
    """Each byte has seven of its bits, the lowest first, and says whether another follows."""
    (byte,) = part.read(1)
    return byte if byte < 128 else byte - 128 + 128 * _read_number(part)


def _written_number(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _written_number(number // 128)


def _read_text(fields: IO[bytes]) -> str:
    length = int.from_bytes(fields.read(4), "little", signed=True)  # -1 if there is none.
    return fields.read(2 * max(length, 0)).decode("utf-16-le", "replace")
