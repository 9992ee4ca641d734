"""The text of a Word document, as it reads with its tracked changes accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from .word_numbers import ClauseNumbers

FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DEFINITIONS = re.compile(r"word/(numbering|styles)\d*\.xml")
TEXT_PART = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
NOTE_MARK = re.compile(r"----((?:foot|end)note)(\d+)----")
PICTURE_MARK = re.compile(r"----media/[^\s]*?----")


def word_text(content: bytes) -> str:
    from docx2python import docx2python

    with docx2python(_mended(content), duplicate_merged_cells=False) as document:
        # A header is there once for each section, and again for first pages.
        lines = [*dict.fromkeys(_lines(document.header)), *_lines(document.body)]
        lines += [*_lines(document.footnotes), *_lines(document.endnotes), *dict.fromkeys(_lines(document.footer))]
        lines += map(_comment, document.docx_reader.comments)
    return PICTURE_MARK.sub("[picture]", NOTE_MARK.sub(r"[\1 \2]", "\n".join(lines)))


def _mended(content: bytes) -> io.BytesIO:
    """A copy without pictures, with its clause numbers written out, and without what the library would misread."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False)
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(copy, "w") as mended:
        names = [name for name in original.namelist() if name.endswith((".xml", ".rels"))]
        definitions = [etree.fromstring(original.read(name), parser) for name in filter(DEFINITIONS.fullmatch, names)]
        numbers = ClauseNumbers(definitions)
        for name in names:
            xml = original.read(name)
            if TEXT_PART.fullmatch(name):
                root = etree.fromstring(xml, parser)
                _mend(root)
                numbers.write_into(root)
                # The library fails on a part that does not declare this prefix.
                etree.cleanup_namespaces(root, {"r": RELATIONSHIPS}, keep_ns_prefixes=["r", *filter(None, root.nsmap)])
                xml = etree.tostring(root, encoding="utf-8")
            mended.writestr(name, xml)
    return copy


def _mend(root: Any) -> None:
    """Remove what the library would read twice, a text box and text that was moved, and add a hyphen that it drops."""
    from lxml import etree

    etree.strip_elements(root, "{*}moveFrom", FALLBACK)
    # The library fails on a comment's end that has no start, and on a drop-down that has no entries.
    etree.strip_elements(root, "{*}commentRangeStart", "{*}commentRangeEnd")
    for choices in list(root.iter("{*}ddList")):
        if choices.find("{*}listEntry") is None:
            choices.getparent().remove(choices)
    for hyphen in list(root.iter("{*}noBreakHyphen")):
        hyphen.tag = hyphen.tag.replace("noBreakHyphen", "t")
        hyphen.text = "-"


def _lines(tables: list[list[list[list[str]]]]) -> Iterator[str]:
    """A line for each paragraph and each row of a table. The library gives paragraphs as a table of one cell."""
    for table in tables:
        for row in table:
            if len(row) == 1:
                yield from filter(str.strip, row[0])
            else:
                yield " | ".join(" ".join(cell).strip() for cell in row)


def _comment(comment: Any) -> str:
    paragraphs = ("".join(paragraph.itertext("{*}t", with_tail=False)) for paragraph in comment.iter("{*}p"))
    author = comment.get(comment.tag.replace("}comment", "}author"), "")
    return f"[comment by {author}] {' '.join(paragraphs)}"
