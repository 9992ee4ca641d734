"""The text of a Word document, as it reads with its tracked changes accepted."""

import gc
import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from .pieces import zip_of
from .word_numbers import ClauseNumbers
from .word_slices import body_slices

FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DEFINITIONS = re.compile(r"word/(numbering|styles)\d*\.xml")
MOST_XML_AT_ONCE = 500_000
BODY = re.compile(r"word/document\d*\.xml")
BESIDE_BODY = re.compile(r"word/(header|footer|footnotes|endnotes)\d*\.xml")
NOTE_MARK = re.compile(r"----((?:foot|end)note)(\d+)----")
PICTURE_MARK = re.compile(r"----media/[^\s]*?----")


def word_lines(content: bytes) -> Iterator[str]:
    """Read the lines. A long document goes to the library as many short ones, each with the same notes."""
    from docx2python import docx2python
    from lxml import etree

    parse = partial(etree.fromstring, parser=etree.XMLParser(resolve_entities=False))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if name.endswith((".xml", ".rels"))]  # No pictures.
        body_name = max(filter(BODY.fullmatch, names), key=lambda name: archive.getinfo(name).file_size)
        parts = {name: archive.read(name) for name in names if name != body_name}
        numbers = ClauseNumbers([parse(parts[name]) for name in filter(DEFINITIONS.fullmatch, parts)])
        parts |= {name: _mended(parse(parts[name]), numbers) for name in filter(BESIDE_BODY.fullmatch, parts)}
        is_long = archive.getinfo(body_name).file_size > MOST_XML_AT_ONCE
        bodies = body_slices(archive.open(body_name)) if is_long else [parse(archive.read(body_name))]
        endings: list[str] = []
        for index, body in enumerate(bodies):
            mended = zip_of(parts | {body_name: _mended(body, numbers)})
            with docx2python(mended, duplicate_merged_cells=False) as document:
                if index == 0:
                    # A header is there once for each section, and again for first pages.
                    yield from map(_with_marks, dict.fromkeys(_lines(document.header)))
                    endings += [*_lines(document.footnotes), *_lines(document.endnotes)]
                    endings += [*dict.fromkeys(_lines(document.footer)), *map(_comment, document.docx_reader.comments)]
                yield from map(_with_marks, _lines(document.body))
            gc.collect()  # The library's objects refer to each other, and hold much that the collector does not count.
        yield from map(_with_marks, endings)


def _with_marks(line: str) -> str:
    return PICTURE_MARK.sub("[picture]", NOTE_MARK.sub(r"[\1 \2]", line))


def _mended(root: Any, numbers: ClauseNumbers) -> bytes:
    """A part's XML with its clause numbers written out, and without what the library would misread."""
    from lxml import etree

    _mend(root)
    numbers.write_into(root)
    # The library fails on a part that does not declare this prefix.
    etree.cleanup_namespaces(root, {"r": RELATIONSHIPS}, keep_ns_prefixes=["r", *filter(None, root.nsmap)])
    xml: bytes = etree.tostring(root, encoding="utf-8")
    return xml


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
