"""All that is found out about a file before it is stored."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from tools.kit.errors import ToolError

from .chats import ExportedChat, read_chat
from .delimited import is_tab_separated
from .documents import read_part
from .formats import kind_of
from .reading import Reading
from .tables import NO_TABLES, LoadedFile, load_tables
from .texts import open_text

UNICODE_TEXT_START = b"\xff\xfe"  # Of what Excel saves as "Unicode Text".


@dataclass(frozen=True)
class Examined:
    reading: Reading = field(default_factory=Reading)
    loaded: LoadedFile = NO_TABLES
    telling_line: str = ""  # If it is not Unicode, a line that shows whether its letters came out right.
    chat: ExportedChat | None = None
    lacks_table: bool = False  # Its name promises one, and it is a web page with none.
    is_own_text: bool = False  # The model has just written it, so nobody needs to be shown what is in it.


def examine(name: str, content: bytes, reading: Reading) -> Examined:
    """Read a file as far as shows that it can be read. Raises a ToolError if it cannot."""
    kind = kind_of(name, content)
    if kind == "workbook":
        return Examined(replace(reading, code_page=None), load_tables(name, content, reading))
    if kind in ("pdf", "word", "email"):
        read_part(name, content, 1, "")
        return Examined()
    examined, is_table = _examine_text(name, content, reading)
    if kind == "delimited" or reading.separator:
        return replace(examined, loaded=load_tables(name, content, reading))
    if kind == "markup" or is_table:
        with suppress(ToolError):  # It is still worth keeping as text.
            return replace(examined, loaded=load_tables(name, content, reading))
    return replace(examined, lacks_table=kind == "markup")


def _examine_text(name: str, content: bytes, reading: Reading) -> tuple[Examined, bool]:
    """Also return whether it is a table under a text's name."""
    text = open_text(content, reading.code_page)
    chat = read_chat(text, reading.day_first) if name.lower().endswith((".txt", ".json")) else None
    code_page = reading.code_page if text.in_code_page else None
    reading = replace(reading, code_page=code_page, is_chat=bool(chat and not chat.is_damaged))
    is_table = not chat and content.startswith(UNICODE_TEXT_START) and is_tab_separated(text.start())
    return Examined(reading, NO_TABLES, text.telling_line(), chat), is_table


def read_messages(content: bytes, reading: Reading) -> ExportedChat:
    """Read a stored export again."""
    return read_chat(open_text(content, reading.code_page), reading.day_first) or ExportedChat("")
