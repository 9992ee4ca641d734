"""A rich message, which python-telegram-bot leaves as raw JSON, as plain text and as the files in it."""

from collections.abc import Iterator
from typing import Any

from memory.json_types import JsonObject

FILE_BLOCKS = {"photo": "photo", "audio": "audio", "video": "video", "voice_note": "voice"}  # and a Message's field
# In the order in which they are read. Going by fields and not by types also reads the types that are yet to come.
INLINE_FIELDS = ("text", "expression", "alternative_text")
TARGET_FIELDS = ("url", "email_address", "phone_number")
# Without a mark, what is struck out would read as true, and 10 squared as 102.
MARKED_FORMS = {"strikethrough": "~~{}~~", "superscript": "^{}"}
MOST_COLUMNS_SPANNED = 20


def rich_text(message: JsonObject) -> str:
    return _blocks(message.get("blocks", []))


def rich_files(node: JsonObject) -> Iterator[tuple[str, Any]]:
    """The photos and recordings, each with the name of the field that an ordinary message would have it in."""
    kind = node.get("type")
    if kind in FILE_BLOCKS:
        yield FILE_BLOCKS[kind], node[kind]
    for inner in (*node.get("blocks", []), *node.get("items", [])):
        yield from rich_files(inner)


def _blocks(blocks: list[JsonObject]) -> str:
    return _join_lines([_block(block) for block in blocks])


def _join_lines(lines: list[str]) -> str:
    return "\n".join(line for line in lines if line)


def _block(block: JsonObject) -> str:
    lines = [_inline(block.get("summary")), _inline(block), _blocks(block.get("blocks", []))]
    lines += [_list_item(item) for item in block.get("items", [])]
    lines += [_table_row(cells) for cells in block.get("cells", [])]
    location = block.get("location")
    if location:
        lines.append(f"📍 {location['latitude']:.3f}, {location['longitude']:.3f}")
    caption = block.get("caption")
    lines.append(_inline(caption))
    for credited in (block, caption):
        if isinstance(credited, dict) and credited.get("credit"):
            lines.append(f"— {_inline(credited['credit'])}")
    return _join_lines(lines)


def _list_item(item: JsonObject) -> str:
    marks = [item.get("label") or "•"]
    if item.get("has_checkbox"):
        marks.append("[x]" if item.get("is_checked") else "[ ]")
    indented = _blocks(item.get("blocks", [])).replace("\n", "\n  ")
    return " ".join([*marks, indented])


def _table_row(cells: list[JsonObject]) -> str:
    texts = []
    for cell in cells:
        columns = min(cell.get("colspan", 1), MOST_COLUMNS_SPANNED)
        texts.append(_inline(cell))
        texts += [""] * (columns - 1)
    return " | ".join(texts)


def _inline(node: JsonObject | list[Any] | str | None) -> str:
    if isinstance(node, list):
        return "".join(_inline(inner) for inner in node)
    if not isinstance(node, dict):
        return node or ""
    text = "".join(_inline(node.get(field)) for field in INLINE_FIELDS)
    hidden_targets = [node[field] for field in TARGET_FIELDS if field in node and node[field] != text]
    form = MARKED_FORMS.get(node.get("type", ""), "{}")
    return form.format(text) + "".join(f" ({target})" for target in hidden_targets)
