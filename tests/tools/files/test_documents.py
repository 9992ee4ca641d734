"""The text of documents, read here without the child process."""

import io
import json

import pypdf
import pytest
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, TextStringObject

from tests.support.documents import paragraph, pdf, run, word_cell, word_file
from tools.files.parsers.documents import read_part
from tools.kit.decoding import decode

NUMBERING = """<w:abstractNum w:abstractNumId="0">
    <w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="decimal"/><w:lvlText w:val="§ %1"/></w:lvl>
    <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>
    </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="0"/>
    <w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>"""


def text_of(name, content, find=""):
    return read_part(name, content, 1, find)["text"]


def word_text(body, **parts):
    return text_of("a.docx", word_file(body, **parts))


def numbered(level, number=1):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'


def test_word_reads_as_with_its_tracked_changes_accepted():
    changes = f"<w:ins>{run('not ')}</w:ins><w:del><w:r><w:delText>always </w:delText></w:r></w:del>"
    moved = f"<w:moveFrom>{run('today ')}</w:moveFrom>{run('sublet ')}<w:moveTo>{run('today')}</w:moveTo>"
    assert word_text(f"<w:p>{run('May ')}{changes}{moved}</w:p>") == "May not sublet today"


def test_words_fields_are_read_and_a_text_box_once():
    field = f"<w:sdt><w:sdtContent>{run('Ann')}<w:r><w:noBreakHyphen/></w:r>{run('Li')}</w:sdtContent></w:sdt>"
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    either = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    assert word_text(f"<w:p>{field}<w:r>{either}</w:r></w:p>") == "Boxed\nAnn-Li"


def test_words_headers_footnotes_and_comments_are_read():
    text = word_text(
        f'<w:p>{run("Rent")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>',
        header=paragraph("Ref 7"),
        footer=paragraph("Draft"),
        footnotes=f'<w:footnote w:id="2">{paragraph("Waived")}</w:footnote>',
        comments=f'<w:comment w:id="0" w:author="Bo">{paragraph("Too high")}</w:comment>',
    )
    assert text == "Ref 7\nRent[footnote 2]\nfootnote2)\tWaived\nDraft\n[comment by Bo] Too high"


def test_clauses_have_the_numbers_that_word_shows():
    styles = f'<w:style w:styleId="Clause"><w:pPr>{numbered(0)}</w:pPr></w:style>'
    by_style = '<w:pStyle w:val="Clause"/>'
    levels = [by_style, numbered(1), numbered(1), "", by_style, numbered(1), numbered(0, 2), by_style + numbered(0, 0)]
    text = word_text("".join(paragraph("x", level) for level in levels), numbering=NUMBERING, styles=styles)
    assert text.splitlines() == ["§ 4 x", "4(a) x", "4(b) x", "x", "§ 5 x", "5(a) x", "§ 1 x", "x"]


def test_a_merged_cell_in_word_is_read_once():
    wide = word_cell("Both", '<w:gridSpan w:val="2"/>')
    table = f"<w:tbl><w:tr>{wide}</w:tr><w:tr>{word_cell('a')}{word_cell('b')}</w:tr></w:tbl>"
    assert word_text(table) == "Both | \na | b"


def pdf_object(**entries):
    def converted(value):
        if not isinstance(value, str):
            return value
        return NameObject(value) if value.startswith("/") else TextStringObject(value)

    return DictionaryObject({NameObject(f"/{key}"): converted(value) for key, value in entries.items()})


def test_a_pdf_is_read_with_what_was_filled_in_and_written_on_it():
    choice = pdf_object(FT="/Btn", T="smoker", V="/No")
    annotations = [
        pdf_object(Subtype="/Widget", FT="/Tx", T="f1", TU="Policy", V="ZQ-4471"),
        pdf_object(Subtype="/Widget", FT="/Tx", T="empty"),
        *[pdf_object(Subtype="/Widget", Parent=choice)] * 2,
        pdf_object(Subtype="/FreeText", Contents="Signed, Ann"),
    ]
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Claim")))
    writer.pages[0][NameObject("/Annots")] = ArrayObject(annotations)
    file = io.BytesIO()
    writer.write(file)
    assert text_of("a.pdf", file.getvalue()) == "Claim\n[field] Policy: ZQ-4471\n[field] smoker: No\n[note] Signed, Ann"


def test_a_search_in_json_finds_escaped_letters():
    content = json.dumps({"who": "Zoë 😀", "path": "C:\\u00e9", "half": "\ud83d"}).encode()
    assert text_of("a.json", content, "ZOË") == '{"who": "Zoë 😀", "path": "C:\\\\u00e9", "half": "\\ud83d"}'


def test_contact_cards_are_read_without_their_pictures_and_encodings():
    cards = (
        "BEGIN:VCARD\r\nVERSION:2.1\r\nFN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=D0=AF=\r\n=D0=BD\r\n"
        "TEL;CELL:+7 900\r\nPHOTO;ENCODING=BASE64;JPEG:/9j/4AAQ\r\n SkZJRg==\r\n\r\nEND:VCARD\r\n"
        "BEGIN:VCARD\r\nitem1.ADR;TYPE=HOME:;;1 Main St\\, Ap\r\n t 2;Oslo\r\nEND:VCARD\r\n"
    )
    assert text_of("a.vcf", cards.encode()) == "FN: Ян\nTEL cell: +7 900\n\nADR home: 1 Main St, Apt 2;Oslo"


@pytest.mark.parametrize("text", ["£", "Rent £950", "Réunion à 9h", "5,50 €\n" * 300], ids=lambda text: text[:9])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_of_any_length_keeps_its_letters(text, encoding):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text
    assert decoded.in_code_page == (encoding == "cp1252")


def test_the_telling_line_is_the_first_that_the_code_page_bears_on():
    assert decode("Plain\r\nRent £950\r\nMore é".encode("cp1252")).telling_line == "Rent £950"
