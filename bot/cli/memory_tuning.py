"""Setting the garbage collector and the allocator up for a process that runs for months on a small host."""

import ctypes
import gc
import platform
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def tune_memory() -> None:
    _collect_without_stalls()
    if platform.libc_ver()[0] == "glibc":
        # Left to itself, it keeps the room of every large file that has passed, and a heap for each thread.
        for option, value in {M_MMAP_THRESHOLD: 4 << 20, M_TRIM_THRESHOLD: 8 << 20, M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)


def _collect_without_stalls() -> None:
    """Libraries are no garbage, whenever they load, and searching them at each full pass would stall the loop."""
    modules = len(sys.modules)

    def after_collecting(phase: str, _details: object) -> None:
        nonlocal modules
        if phase == "stop" and len(sys.modules) > modules + 20:
            modules = len(sys.modules)
            gc.freeze()

    gc.freeze()
    gc.set_threshold(5000, 5, 10)  # By default, reading a large file sets off full passes.
    gc.callbacks.append(after_collecting)
    gc.enable()
