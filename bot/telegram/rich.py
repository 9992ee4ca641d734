"""A rich message, which python-telegram-bot leaves as raw JSON, as plain text and as the files in it."""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]
FILE_BLOCKS = {"photo": "photo", "audio": "audio", "video": "video", "voice_note": "voice"}  # and a Message's field
# In the order in which they are read. Going by fields and not by types also reads the types that are yet to come.
INLINE_FIELDS = ("text", "expression", "alternative_text")
TARGET_FIELDS = ("url", "email_address", "phone_number")


def rich_text(message: Node) -> str:
    return _blocks(message.get("blocks", []))


def rich_files(node: Node) -> Iterator[tuple[str, Any]]:
    """The photos and recordings, each with the name of the field that an ordinary message would have it in."""
    if node.get("type") in FILE_BLOCKS:
        yield FILE_BLOCKS[node["type"]], node[node["type"]]
    for inner in (*node.get("blocks", []), *node.get("items", [])):
        yield from rich_files(inner)


def _blocks(blocks: list[Node]) -> str:
    return "\n".join(filter(None, map(_block, blocks)))


def _block(block: Node) -> str:
    lines = [_inline(block.get("summary")), _inline(block), _blocks(block.get("blocks", []))]
    lines += map(_item, block.get("items", []))
    lines += map(_row, block.get("cells", []))
    if location := block.get("location"):
        lines.append(f"📍 {location['latitude']:.3f}, {location['longitude']:.3f}")
    caption = block.get("caption")
    lines.append(_inline(caption))
    for credited in (block, caption):
        if isinstance(credited, dict) and credited.get("credit"):
            lines.append(f"— {_inline(credited['credit'])}")
    return "\n".join(filter(None, lines))


def _item(item: Node) -> str:
    marks = [item.get("label") or "•"]
    if item.get("has_checkbox"):
        marks.append("[x]" if item.get("is_checked") else "[ ]")
    return " ".join([*marks, _blocks(item.get("blocks", [])).replace("\n", "\n  ")])


def _row(cells: list[Node]) -> str:
    return " | ".join(_inline(cell) + " | " * (min(cell.get("colspan", 1), 20) - 1) for cell in cells)


def _inline(node: Node | list[Any] | str | None) -> str:
    if isinstance(node, list):
        return "".join(map(_inline, node))
    if not isinstance(node, dict):
        return node or ""
    text = "".join(_inline(node.get(field)) for field in INLINE_FIELDS)
    hidden = [node[field] for field in TARGET_FIELDS if node.get(field, text) != text]
    # Without a mark, what is struck out would read as true, and 10 squared as 102.
    form = {"strikethrough": "~~{}~~", "superscript": "^{}"}.get(node.get("type", ""), "{}")
    return form.format(text) + "".join(f" ({target})" for target in hidden)
