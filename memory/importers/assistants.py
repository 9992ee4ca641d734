"""Reading the conversations.json of ChatGPT's and Claude's exports."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from memory.json_types import JsonObject

from .notes import BadImport, RawRow

USER = "User"
CLAUDES_SPEAKERS = {"human": USER, "assistant": "Claude"}
BETWEEN_ITEMS = re.compile(r"\s*[\[,]?\s*")
CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201")  # ChatGPT's app draws a link in its place.
SHOWN_CONTENT = ("text", "multimodal_text")


def chatgpt_rows(text: str) -> Iterator[RawRow]:
    return _rows(text, "ChatGPT", _chatgpt_messages)


def claude_rows(text: str) -> Iterator[RawRow]:
    return _rows(text, "Claude", _claude_messages)


def _rows(text: str, app: str, messages_of: Callable[[JsonObject], Iterator[JsonObject]]) -> Iterator[RawRow]:
    for number, conversation in enumerate(_items(text), 1):
        try:
            for message in messages_of(conversation):
                yield RawRow(f"conversation {number}", message | {"outside": True})
        except (AttributeError, KeyError, TypeError):
            raise BadImport(f"conversation {number} is not laid out like {app}'s export") from None


def _items(text: str) -> Iterator[Any]:
    """The items of a JSON array, one at a time, since all at once take several times the file's size."""
    decoder = json.JSONDecoder()
    place = 0
    while True:
        between = BETWEEN_ITEMS.match(text, place)
        place = between.end() if between else place
        if text.startswith("]", place):
            return
        try:
            item, place = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise BadImport(f"line {error.lineno} is not JSON: {error.msg}") from None
        except (ValueError, RecursionError):
            raise BadImport("it is not JSON: it is too deep or too long") from None
        yield item


def _chatgpt_messages(conversation: JsonObject) -> Iterator[JsonObject]:
    """What the user and the assistant wrote, without tools, reasoning and hidden instructions."""
    for node in _shown_nodes(conversation):
        message = node.get("message")
        if not message or (message.get("metadata") or {}).get("is_visually_hidden_from_conversation"):
            continue
        speaker = {"user": USER, "assistant": "ChatGPT"}.get(message["author"]["role"])
        content = message["content"]
        is_to_tool = message.get("recipient") not in (None, "all")
        if not speaker or is_to_tool or content.get("content_type", "text") not in SHOWN_CONTENT:
            continue
        # A part that is no string is a picture, or a recording with its transcript.
        parts = [part if isinstance(part, str) else (part or {}).get("text") for part in content.get("parts") or ()]
        text = CITATION.sub("", "\n".join(filter(None, parts)))
        at = message.get("create_time") or conversation.get("create_time")
        yield {"id": message.get("id"), "text": text, "speaker": speaker, "at": at}


def _shown_nodes(conversation: JsonObject) -> list[JsonObject]:
    """The branch that the app shows. The others are answers that were tried again, and questions that were edited."""
    nodes = conversation["mapping"]
    node_id = conversation.get("current_node")
    if node_id not in nodes:
        return list(nodes.values())
    branch = {}
    while node_id in nodes and node_id not in branch:
        branch[node_id] = nodes[node_id]
        node_id = nodes[node_id].get("parent")
    return list(reversed(branch.values()))


def _claude_messages(conversation: JsonObject) -> Iterator[JsonObject]:
    for message in conversation["chat_messages"]:
        # Its own "text" also holds the reasoning, and a notice for each use of a tool.
        blocks = [block["text"] for block in message.get("content") or () if block.get("type") == "text"]
        yield {
            "id": message.get("uuid"),
            "text": "\n".join(blocks) or message.get("text") or "",
            "speaker": CLAUDES_SPEAKERS.get(message["sender"], message["sender"]),
            "at": message.get("created_at") or conversation.get("created_at"),
        }
