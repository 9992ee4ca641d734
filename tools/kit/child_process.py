"""Running one function in a short-lived process, so that a hostile or huge file cannot stall or swell the bot.

All children share one budget of memory. A job waits its turn for a place of the size that it names, and is held to it.
"""

import asyncio
import copyreg
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from . import child_main
from .budget import Budget
from .child_main import TOO_MUCH
from .errors import ToolError
from .pausable_timeout import timeout_paused
from .spool import Spool

Returned = TypeVar("Returned")
ALL_MEGABYTES = 84
HALF_MEGABYTES = ALL_MEGABYTES // 2
SMALL_JOB_MEGABYTES = ALL_MEGABYTES // 3  # Python itself takes 8 of a child's megabytes.
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "MPLCONFIGDIR", "LD_LIBRARY_PATH")
ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 20),  # Or glibc keeps the room of large blocks that were freed.
}


@dataclass
class _Place:
    megabytes: int
    holders: int = 0
    one_child: asyncio.Lock = field(default_factory=asyncio.Lock)


_current_place: ContextVar[_Place | None] = ContextVar("current_place", default=None)
# A thread waits on each child. Those of the loop are few, and look up hosts.
_threads = ThreadPoolExecutor(8, "child")


@asynccontextmanager
async def child_place(megabytes: int = ALL_MEGABYTES) -> AsyncIterator[None]:
    """Wait for a place before loading a job's input, so that the jobs still waiting hold nothing.

    Inside, also in tasks started there, `in_child` and `child_place` use this place, whatever size they name, and its
    children run one at a time. Everyone else may be waiting, so wait for no server in it. Take it before a
    transaction or a lock, never inside one that the holder of another place could need.
    """
    budget = _budget(asyncio.get_running_loop())
    place = _current_place.get()
    if not place or not place.holders:
        with timeout_paused():
            await budget.take(megabytes)
        place = _Place(megabytes)
    place.holders += 1
    token = _current_place.set(place)
    try:
        yield
    finally:
        place.holders -= 1
        if not place.holders:
            budget.give_back(place.megabytes)
        _current_place.reset(token)


async def in_child(
    function: Callable[..., Returned], /, *arguments: Any, seconds: float = 15, megabytes: int = ALL_MEGABYTES
) -> Returned:
    """Call a function whose module is light to import. Whatever goes wrong there is raised here as a ToolError.

    The wait for a place is no part of `seconds`. A memoryview among the arguments, such as a `Spool` gives, arrives
    as bytes, and is not copied here.
    """
    async with child_place(megabytes):
        place = _current_place.get()
        assert place
        async with place.one_child:
            outcome: Returned | ToolError = await _run((function, arguments), seconds, place.megabytes)
    if isinstance(outcome, ToolError):
        raise copy(outcome)  # The local itself would tie this frame, and the file that it holds, into a cycle.
    return outcome


@lru_cache(1)
def _budget(loop: asyncio.AbstractEventLoop) -> Budget:
    """It is made anew for each event loop, since it belongs to one."""
    return Budget(ALL_MEGABYTES)


async def _run(job: object, seconds: float, megabytes: int) -> Any:
    command = [sys.executable, "-P", "-m", child_main.__name__, str(megabytes), str(seconds)]
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | ENVIRONMENT
    process = _start(command, environment)
    exchange = asyncio.get_running_loop().run_in_executor(_threads, _exchange, process, job)
    try:
        await asyncio.wait([exchange], timeout=seconds)
    finally:
        process.kill()
        await asyncio.wait([exchange])  # Its memory is free only once it has gone.
    return exchange.result()


def _start(command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def _exchange(process: subprocess.Popen[bytes], job: object) -> Any:
    """Send the job and read its outcome, which is loaded only when the child has gone, so that one of them holds it."""
    assert process.stdin
    assert process.stdout
    with Spool() as reply:
        with process:
            with suppress(OSError), process.stdin:  # If it has died, its exit code says so.
                pickler = pickle.Pickler(process.stdin, pickle.HIGHEST_PROTOCOL)
                pickler.dispatch_table = copyreg.dispatch_table | {memoryview: _as_bytes}
                pickler.dump(job)
            shutil.copyfileobj(process.stdout, reply)
        if process.returncode:
            return ToolError(TOO_MUCH)
        reply.seek(0)
        return pickle.load(reply)


def _as_bytes(view: memoryview) -> tuple[Any, ...]:
    return bytes, (pickle.PickleBuffer(view.toreadonly()),)
