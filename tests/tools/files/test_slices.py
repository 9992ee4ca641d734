"""A large file is read a slice at a time, and must come out as it would whole."""

import io
import json
import re
import struct
import zipfile
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.memory.test_exports import CHAT, CHATGPT, CLAUDE
from tests.memory.test_import import TELEGRAM
from tests.support.documents import MAIN, paragraph, word_cell, word_file, workbook, zipped
from tools.files.parsers.chats import read_chat
from tools.files.parsers.text_pages import text_pages
from tools.files.parsers.texts import Text, open_text
from tools.files.parsers.workbooks import _slices, read_sheets
from tools.kit.errors import ToolError

LINKS = """<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r0"
    Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/></Relationships>"""


@pytest.fixture
def slice_finely(monkeypatch):
    def slice_finely():
        monkeypatch.setattr("tools.files.parsers.workbooks.MOST_BYTES_AT_ONCE", 0)
        monkeypatch.setattr("tools.files.parsers.slices.SLICE_BYTES", 300)
        monkeypatch.setattr("tools.files.parsers.texts.PIECE_CHARACTERS", 600)
        monkeypatch.setattr("tools.files.parsers.word.MOST_XML_AT_ONCE", 0)
        monkeypatch.setattr("tools.files.parsers.word_slices.ELEMENTS_A_SLICE", 20)

    return slice_finely


def unnumbered_xlsx():
    rows = [["Zoë", date(2026, 1, 5), timedelta(hours=30), number, "#DIV/0!"] for number in range(40)]
    return workbook(hidden="Other", merged="A2:A30", Data=[*rows[:20], [], *rows[20:]], Other=[["a"], [1]])


def xlsx_with_shared_strings():
    strings = "".join(f"<si><r><t>é &amp; </t></r><r><t>{number}</t></r></si><si><t/></si>" for number in range(40))
    rows = "".join(f'<row r="{2 * n + 3}"><c t="s" r="C{2 * n + 3}"><v>{79 - n}</v></c></row>' for n in range(80))
    rows += '<row r="200"><c t="str" r="C200"><v>mergeCell</v></c></row>'
    parts = {
        "_rels/.rels": LINKS.format("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {MAIN}><sheets><sheet name="A" sheetId="1" r:id="r0"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": LINKS.format("worksheet", "/xl/worksheets/a.xml"),
        "xl/sharedStrings.xml": f"<sst {MAIN}>{strings}</sst>",
        "xl/worksheets/a.xml": f"<worksheet {MAIN}><sheetData>{rows}</sheetData></worksheet>",
    }
    return zipped(parts)


def xlsx_changed(change):
    with zipfile.ZipFile(io.BytesIO(unnumbered_xlsx())) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    return zipped({name: change(xml) if xml.startswith("<worksheet") else xml for name, xml in parts.items()})


def xlsx_with_an_empty_sheet():
    return xlsx_changed(lambda xml: xml if "Zoë" in xml else re.sub("<sheetData>.*</sheetData>", "<sheetData/>", xml))


def xlsx_with_prefixes():
    return xlsx_changed(lambda xml: re.sub(r"(</?)(?=\w)", r"\1x:", xml).replace("xmlns=", "xmlns:x="))


def ods():
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    gap = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    rows = "".join(f"<table:table-row><table:table-cell/>{cell.format(n)}</table:table-row>{gap}" for n in range(30))
    grouped = f"<table:table-row-group>{rows}</table:table-row-group>"
    tables = f'<table:table table:name="A">{grouped}</table:table><table:table table:name="B">{rows}</table:table>'
    return ods_of(tables)


def ods_of(tables):
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{body}</office:document-content>",
    }
    return zipped(parts)


def xlsb(merged=()):
    """Each of `merged` is a first and a last row, and a first and a last column."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind, 1]) + bytes([len(body)]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    rows = b""
    for number in range(40):
        rows += record(0, struct.pack("<I21x", 2 * number))
        rows += record(7, struct.pack("<3I", 1, 0, number % 2)) + record(5, struct.pack("<2Id", 2, 0, number / 2))
    sheet = record(156, struct.pack("<2I", 0, 1) + text("r0") + text("A"))
    strings = record(19, b"\0" + text("Zoë")) + record(19, b"\0" + text("Bo"))
    start = record(129) + record(148, struct.pack("<4I", 0, 78, 1, 2)) + record(145)
    ranges = b"".join(record(176, struct.pack("<4I", *edges)) for edges in merged)
    merges = record(177, struct.pack("<I", len(merged))) + ranges + record(178) if merged else b""
    parts = {
        "_rels/.rels": LINKS.format("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(131) + record(143) + sheet + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": LINKS.format("worksheet", "worksheets/a.bin"),
        "xl/sharedStrings.bin": record(159, struct.pack("<2I", 2, 2)) + strings + record(160),
        "xl/worksheets/a.bin": start + rows + record(146) + merges + record(130),
    }
    return zipped(parts)


def xls():
    """It was written with xlwt, and has dates, a duration, an error, a merged label and a hidden sheet."""
    return Path(__file__).with_name("kinds.xls").read_bytes()


def sheets_of(content):
    return [(grid.title, grid.hidden, list(grid.filled_rows())) for grid in read_sheets(content)]


def text_of(name, content):
    return "".join(text_pages(name, content, None).starting_at(1))


@pytest.mark.parametrize(
    "make", [unnumbered_xlsx, xlsx_with_shared_strings, xlsx_with_an_empty_sheet, xlsx_with_prefixes, ods, xlsb, xls]
)
def test_a_workbook_has_the_same_cells_in_the_same_rows(slice_finely, make):
    whole = sheets_of(make())
    assert whole[0][2]
    slice_finely()
    assert sheets_of(make()) == whole


def test_a_label_that_is_merged_down_an_ods_is_in_each_of_its_rows(slice_finely):
    def row(*cells):
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        return f"<table:table-row>{margin}{''.join(cells)}</table:table-row>"

    def label(text, rows=1):
        kind = f'office:value-type="string" table:number-columns-spanned="1" table:number-rows-spanned="{rows}"'
        return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"

    figure = '<table:table-cell office:value-type="float" office:value="5" table:number-rows-spanned="2"/>'
    covered = "<table:covered-table-cell/>"
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    rows = [
        row(label("Food", 3), label("Tea"), figure),
        row(covered, label("Bread", 2), covered),
        row(covered, covered, label("late")),
        row("<table:table-cell/>", label("Rent")),
    ]
    plain = f'<table:table table:name="A">{row(label("One"))}{row(covered, label("Two"))}</table:table>'
    content = ods_of(f'{plain}<table:table table:name="B &amp; C">{gap}{"".join(rows)}</table:table>')
    first, second = ([cells[2:] for cells in grid.read_rows() if any(cells)] for grid in read_sheets(content))
    assert first == [["One", ""], ["", "Two"]]
    assert second == [["Food", "Tea", 5], ["Food", "Bread", ""], ["Food", "Bread", "late"], ["", "Rent", ""]]
    whole = sheets_of(content)
    slice_finely()
    assert sheets_of(content) == whole


def xlsx_with_many_merges():
    rows = [["", "" if number % 2 else ("Zoë", "Bo")[number // 2 % 2], number] for number in range(80)]
    ranges = [f"B{top}:B{top + 1}" for top in range(79, 0, -2)]
    return workbook(merged='"/><mergeCell ref="'.join([*ranges, "B900:B901", "H1:H2"]), Data=rows)


def xlsb_with_many_merges():
    return xlsb([(top, top + 1, 1, 1) for top in range(76, -1, -2)])


@pytest.mark.parametrize("make", [xlsx_with_many_merges, xlsb_with_many_merges])
def test_merged_cells_are_read_in_slices_too(slice_finely, make):
    def labels():
        (grid,) = read_sheets(make())
        return [row[1] for row in grid.read_rows()][:76]

    assert labels() == ["Zoë", "Zoë", "Bo", "Bo"] * 19
    slice_finely()
    assert labels() == ["Zoë", "Zoë", "Bo", "Bo"] * 19
    assert max(len(list(each.merged)) for each in _slices(make())) < 20


def test_a_workbook_is_refused_as_soon_as_it_has_too_many_cells(slice_finely, monkeypatch):
    monkeypatch.setattr("tools.files.parsers.grids.MOST_CELLS", 50)
    slice_finely()
    with pytest.raises(ToolError, match="up to 50 cells"):
        sheets_of(unnumbered_xlsx())


def long_word_file():
    numbering = """<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"""
    clause = paragraph("Rent", '<w:numPr><w:numId w:val="1"/></w:numPr>')
    rows = "".join(f"<w:tr>{word_cell('a')}{word_cell(str(number))}</w:tr>" for number in range(9))
    body = f"{clause * 5}<w:tbl>{rows}</w:tbl><w:sdt><w:sdtContent>{clause * 5}</w:sdtContent></w:sdt>"
    return word_file(body, numbering=numbering, header=paragraph("Ref 7"), footer=paragraph("Draft"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", long_word_file()),
        ("a.txt", ("Zoe\u0308 😀\r\n" * 2000).encode("utf-16")),
        ("a.json", json.dumps(["Zoë😀ж"] * 900).encode()),
        ("a.vcf", b"BEGIN:VCARD\r\nFN:Ann\r\n  Li\r\nEND:VCARD\r\n" * 300),
        ("a.xls", b"<table>" + b"<tr><td>a</td><td>1</td></tr>\n" * 300),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_has_the_same_text(slice_finely, name, content):
    whole = text_of(name, content)
    slice_finely()
    assert text_of(name, content) == whole


@pytest.mark.parametrize(
    "export",
    [
        CHAT * 30,
        json.dumps(CHATGPT * 9),
        json.dumps(CLAUDE * 9, indent=1),
        json.dumps({"chats": {"list": [TELEGRAM] * 9}}),
    ],
    ids=["WhatsApp", "ChatGPT", "Claude", "Telegram"],
)
def test_an_export_has_the_same_messages(slice_finely, export):
    whole = read_chat(Text(export.encode()), None)
    assert whole.messages >= 9
    slice_finely()
    assert read_chat(Text(export.encode()), None) == whole


def test_a_letter_at_the_very_end_still_decides_the_code_page():
    text = open_text(b"plain\n" * 100_000 + "Rent £950".encode("cp1252"))
    assert text.telling_line() == "Rent £950"
