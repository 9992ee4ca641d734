"""The same assistant in a terminal."""

import asyncio
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner
from rich.text import Text

from tools.kit.messages import TERMINAL_TOPIC, Button, Chat, File, Outgoing

from .messages import Incoming, Media, Preview, Refused


class Terminal:
    def __init__(self) -> None:
        self.console = Console(highlight=False)
        self.interactive = sys.stdin.isatty()
        self._buttons: list[Button] = []

    def link(self, code: str) -> None:
        return None

    async def parts(self, chat: Chat, message: Outgoing) -> Sequence[Callable[[], Awaitable[None]]]:
        return [partial(self._print, message)] if message.text or message.markdown or message.file else []

    def preview(self, chat: Chat, turn: int, message: int | None, keep: Callable[[int], Awaitable[None]]) -> Preview:
        return LiveAnswer(self.console)

    async def is_reachable(self) -> bool:
        return True

    async def download(self, media: Media) -> bytes:
        raise Refused

    def read(self, line: str, user: int) -> Incoming:
        incoming = Incoming(Chat(user, TERMINAL_TOPIC), user, time.time(), line)
        word, _space, rest = line.partition(" ")
        if word[1:].isdecimal() and word[0] == "/" and 0 < int(word[1:]) <= len(self._buttons):
            incoming.kind, incoming.text = "tap", self._buttons[int(word[1:]) - 1].action
        elif word[0] == "/" and word[1:].isalnum():
            incoming.kind, incoming.command, incoming.text = "command", word[1:].lower(), rest
        return incoming

    async def lines(self) -> AsyncIterator[str]:
        while (line := await _input("> " if self.interactive else "")) is not None:
            if line.strip():
                yield line.strip()

    async def _print(self, message: Outgoing) -> None:
        if message.markdown and self.console.is_terminal:
            self.console.print(Markdown(_printable(message.markdown)))
        lines = [message.markdown if not self.console.is_terminal else "", message.text]
        lines += [f"📎 {await asyncio.to_thread(_save, message.file)}"] if message.file else []
        for row in message.buttons:
            self._buttons += (taps := [button for button in row if button.action])
            numbers = range(len(self._buttons) - len(taps) + 1, len(self._buttons) + 1)
            lines.append("  ".join(f"[/{number} {tap.label}]" for number, tap in zip(numbers, taps, strict=True)))
            lines += [f"{button.label}: {button.url}" for button in row if button.url]
        print(_printable("".join(f"{line}\n" for line in lines if line)), flush=True)


class LiveAnswer:
    def __init__(self, console: Console) -> None:
        self._live = Live(Spinner("dots"), console=console, transient=True)
        if console.is_terminal:
            self._live.start()

    def show(self, text: str, status: str = "") -> None:
        self._live.update(Spinner("dots", Text(status or _printable(text[-1500:]))))

    def pause(self) -> None:
        self.show("")

    async def close(self) -> None:
        self._live.stop()


def _printable(text: str) -> str:
    """Without the control characters by which a page's text could drive the terminal."""
    return "".join(character for character in text if character >= " " or character in "\n\t")


def _save(file: File) -> Path:
    name = Path(Path(file.name).name.lstrip(".") or "file")
    names = (name.with_stem(f"{name.stem}-{number}") if number else name for number in count())
    path = next(path for path in names if not path.exists())
    path.touch(0o600)
    path.write_bytes(file.content)
    return path.absolute()


async def _input(prompt: str) -> str | None:
    """In a daemon thread, so that waiting for a line does not keep the process from ending."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str | None] = loop.create_future()

    def read() -> None:
        try:
            loop.call_soon_threadsafe(line.set_result, input(prompt))
        except EOFError:
            loop.call_soon_threadsafe(line.set_result, None)

    threading.Thread(target=read, daemon=True).start()
    return await line
