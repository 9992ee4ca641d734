"""The same assistant in a terminal."""

import asyncio
import sys
import threading
import time
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner
from rich.text import Text

from tools.kit.groups import Member
from tools.kit.messages import TERMINAL_TOPIC, Button, Chat, File, Outgoing

from .messages import Incoming, Media, Preview, Refused, SavePreview, Send

PREVIEW_CHARACTERS = 1500


class Terminal:
    """The channel of the terminal chat. Buttons are numbered as they are printed, and /1 taps the first."""

    def __init__(self) -> None:
        self.console = Console(highlight=False)
        self.interactive = sys.stdin.isatty()
        self._buttons: list[Button] = []

    def link(self, code: str) -> None:
        return None

    async def parts(self, chat: Chat, message: Outgoing) -> Sequence[Send]:
        if message.only_edit:  # What is printed stays as it is.
            return []
        if message.text or message.markdown or message.file:
            return [partial(self._print, message)]
        return []

    def preview(self, chat: Chat, turn: int, message: int | None, keep: SavePreview) -> Preview:
        return LiveAnswer(self.console)

    async def is_reachable(self) -> bool:
        return True

    async def download(self, media: Media) -> bytes:
        raise Refused

    async def remove(self, chat: Chat, message: int) -> bool:
        return False  # What is printed stays.

    def command_suffix(self) -> str:
        return ""

    async def find_member(self, group: int, user: int) -> Member | None:
        raise Refused

    async def group_title(self, group: int) -> str:
        raise Refused

    async def can_write_to(self, user: int) -> bool:
        return True

    def read(self, line: str, user: int) -> Incoming:
        """Read a typed line as a tap, a command or a message."""
        incoming = Incoming(Chat(user, TERMINAL_TOPIC), user, time.time(), line)
        if not line.startswith("/"):
            return incoming
        name, _space, argument = line[1:].partition(" ")
        if name.isdecimal() and 0 < int(name) <= len(self._buttons):
            incoming.kind = "tap"
            incoming.text = self._buttons[int(name) - 1].action
        elif name.isalnum():
            incoming.kind = "command"
            incoming.command = name.lower()
            incoming.text = argument
        return incoming

    async def lines(self) -> AsyncIterator[str]:
        prompt = "> " if self.interactive else ""
        while (line := await _input(prompt)) is not None:
            if line.strip():
                yield line.strip()

    async def _print(self, message: Outgoing) -> None:
        lines = []
        if message.markdown and self.console.is_terminal:
            self.console.print(Markdown(_printable(message.markdown)))
        else:
            lines.append(message.markdown)
        lines.append(message.text)
        if message.file:
            path = await asyncio.to_thread(_save, message.file)
            lines.append(f"📎 {path}")
        for row in message.buttons:
            lines.append(self._number_buttons(row))
            lines += [f"{button.label}: {button.url}" for button in row if button.url]
        text = "".join(f"{line}\n" for line in lines if line)
        print(_printable(text), flush=True)

    def _number_buttons(self, row: list[Button]) -> str:
        """Give the next numbers to a row's buttons, other than its links, and return the line that shows them."""
        labels = []
        for button in row:
            if button.action:
                self._buttons.append(button)
                labels.append(f"[/{len(self._buttons)} {button.label}]")
        return "  ".join(labels)


class LiveAnswer:
    """A spinner, with the status or the end of the answer so far."""

    def __init__(self, console: Console) -> None:
        self._live = Live(Spinner("dots"), console=console, transient=True)
        if console.is_terminal:
            self._live.start()

    def show(self, text: str, status: str = "") -> None:
        shown = status or _printable(text[-PREVIEW_CHARACTERS:])
        self._live.update(Spinner("dots", Text(shown)))

    def pause(self) -> None:
        self.show("")

    async def close(self) -> None:
        self._live.stop()


def _printable(text: str) -> str:
    """Drop the control characters, by which a page's text could drive the terminal."""
    return "".join(character for character in text if character >= " " or character in "\n\t")


def _save(file: File) -> Path:
    """Write a file to the current folder, under a name that is free."""
    name = Path(file.name).name.lstrip(".")
    wanted = Path(name or "file")
    path = wanted
    number = 0
    while path.exists():
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    path.touch(0o600)
    path.write_bytes(file.content)
    return path.absolute()


async def _input(prompt: str) -> str | None:
    """Read a line, or None at the end of input. A daemon thread waits for it, so that the process can still end."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str | None] = loop.create_future()

    def read() -> None:
        try:
            loop.call_soon_threadsafe(line.set_result, input(prompt))
        except EOFError:
            loop.call_soon_threadsafe(line.set_result, None)

    threading.Thread(target=read, daemon=True).start()
    return await line
