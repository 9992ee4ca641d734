"""Setting the garbage collector and the allocator up for a process that runs for months on a small host."""

import ctypes
import gc
import platform
import sys

# The options of glibc's mallopt.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8

MODULES_IN_A_LIBRARY = 20


def tune_memory() -> None:
    _freeze_libraries()
    if platform.libc_ver()[0] == "glibc":
        _give_freed_memory_back()


def _freeze_libraries() -> None:
    """Hide what is loaded from the collector, now and after each library that loads later.

    Libraries are no garbage, and a full pass over them stalls the event loop: for 143 ms after a 19 MB video,
    against 21 ms. With only the first freeze, the longest pass of `benchmarks.everything` takes 72 ms, against 11 ms.
    """
    modules = len(sys.modules)

    def after_collecting(phase: str, _details: object) -> None:
        nonlocal modules
        if phase == "stop" and len(sys.modules) > modules + MODULES_IN_A_LIBRARY:
            modules = len(sys.modules)
            gc.freeze()

    gc.freeze()
    gc.callbacks.append(after_collecting)


def _give_freed_memory_back() -> None:
    """Stop glibc from keeping the room of every large file that has passed, and a heap for each thread.

    With an export of 80 MB, this lowers the peak memory from 245 to 168 MB.
    """
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 4 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 8 << 20)
    libc.mallopt(M_ARENA_MAX, 1)
