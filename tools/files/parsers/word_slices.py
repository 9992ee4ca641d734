"""Cutting the body of a long Word document into short ones, since its whole tree takes 30 times its XML."""

from collections.abc import Iterator
from copy import deepcopy
from typing import IO, Any

ELEMENTS_A_SLICE = 10_000


def body_slices(xml: IO[bytes]) -> Iterator[Any]:
    """Documents that each have the next few of the outermost paragraphs and rows."""
    from lxml import etree

    blocks = []
    elements = 0
    parsed = etree.iterparse(xml, tag=("{*}p", "{*}tr"), resolve_entities=False)
    for _event, block in parsed:
        if next(block.iterancestors("{*}p", "{*}tr"), None) is not None:
            continue
        blocks.append(deepcopy(block))
        elements += sum(1 for _element in block.iter())
        block.clear()
        while block.getprevious() is not None:
            del block.getparent()[0]
        if elements > ELEMENTS_A_SLICE:
            yield _document_of(blocks, block.getroottree().getroot())
            blocks = []
            elements = 0
    yield _document_of(blocks, parsed.root)


def _document_of(blocks: list[Any], original: Any) -> Any:
    from lxml import etree

    namespace = original.tag.removesuffix("document")
    root = etree.Element(original.tag, nsmap=original.nsmap)
    body = etree.SubElement(root, f"{namespace}body")
    table = None
    for block in blocks:
        if block.tag == f"{namespace}p":
            table = None
            body.append(block)
            continue
        if table is None:
            table = etree.SubElement(body, f"{namespace}tbl")
        table.append(block)
    return root
