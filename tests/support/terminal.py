"""The real command on a pseudo-terminal."""

import os
import pty
import select
import termios

from .world import until


class Screen:
    def __init__(self, world, *arguments):
        self._ours, self._theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs)
        self.process = world.spawn(*arguments, start_new_session=True, **streams)
        self._shown = b""
        self._seen = 0

    @property
    def text(self):
        while select.select([self._ours], [], [], 0)[0]:
            self._shown += os.read(self._ours, 4096)
        return self._shown.decode(errors="replace")

    async def shows(self, words):
        """Wait for these words, after those last waited for."""
        await until(lambda: words in self.text[self._seen :], 60)
        self._seen = self.text.index(words, self._seen) + len(words)

    async def answer(self, question, line, hidden=False):
        await self.shows(question)
        if hidden:  # Switching the echo off throws away what was typed before.
            await until(lambda: not termios.tcgetattr(self._theirs)[3] & termios.ECHO)
        os.write(self._ours, f"{line}\n".encode())
