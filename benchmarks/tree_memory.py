"""Watching the memory of a process and all its children. It reads /proc, so this needs Linux."""

import re
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.005


def own_megabytes(pid):
    """A process's anonymous memory, which is what a host cannot take back. A megabyte is 2**20 bytes."""
    with suppress(OSError, TypeError):
        return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
    return 0


class TreeMemory:
    """While it is entered, it notes the `peak` of the whole tree, and the `own_peak` of the process."""

    def __init__(self, pid):
        self.peak = 0
        self.own_peak = 0
        self._pid = pid
        self._command = psutil.Process(pid).cmdline()
        self._is_over = False
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._is_over = True
        self._thread.join()

    def _watch(self):
        while not self._is_over:
            own = own_megabytes(self._pid)
            self.own_peak = max(self.own_peak, own)
            self.peak = max(self.peak, own + sum(map(own_megabytes, self._children())))
            time.sleep(SAMPLE_SECONDS)

    def _children(self):
        for listing in Path(f"/proc/{self._pid}/task").glob("*/children"):
            with suppress(OSError, psutil.Error):
                for child in listing.read_text().split():
                    # Until it has started its own program, a child shows its parent's memory.
                    if psutil.Process(int(child)).cmdline() not in (self._command, []):
                        yield child
