"""Reading Telegram Desktop's JSON export."""

from collections.abc import Iterator

from memory.json_types import JsonObject

from .notes import BadImport, RawRow


def telegram_rows(export: JsonObject) -> Iterator[RawRow]:
    """The messages in Telegram's export of one chat or of all."""
    try:
        chats = export["chats"]["list"] if "chats" in export else [export]
        for chat in chats:
            for message in chat["messages"]:
                if message.get("type") != "service":
                    yield _telegram_row(message)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise BadImport("it is not laid out like Telegram Desktop's JSON export") from None


def _telegram_row(message: JsonObject) -> RawRow:
    pieces = message.get("text") or ""
    text = "".join(piece if isinstance(piece, str) else piece["text"] for piece in pieces)
    unix_time = int(message.get("date_unixtime") or 0)
    at = unix_time or message.get("date")
    speaker = message.get("forwarded_from") or message.get("from")
    row = {"id": message["id"], "text": text, "speaker": speaker, "at": at, "outside": True}
    if message.get("forwarded_from"):
        row |= {"kind": "forward", "origin": speaker}
    return RawRow(f"message {message['id']}", row)
