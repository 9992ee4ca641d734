"""Running one function in a short-lived process, so that a hostile or huge file cannot stall or swell the bot."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from .errors import ToolError
from .language import N_

Returned = TypeVar("Returned")
MEMORY_BYTES = 768 << 20
MOST_AT_ONCE = 2
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "MPLCONFIGDIR", "LD_LIBRARY_PATH")
TOO_MUCH = N_("That takes more time or memory than I allow for one job.")


async def in_child(function: Callable[..., Returned], /, *arguments: Any, seconds: float = 15) -> Returned:
    """Call a function whose module is light to import. Whatever goes wrong there is raised here as a ToolError."""
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment |= {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    async with _process_limit(asyncio.get_running_loop()):
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            "-m",
            __name__,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=environment,
        )
        try:
            job = pickle.dumps((function, arguments, seconds))
            async with asyncio.timeout(seconds):
                reply, _errors = await process.communicate(job)
        except TimeoutError:
            raise ToolError(TOO_MUCH) from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        raise ToolError(TOO_MUCH)
    outcome: Returned | ToolError = await asyncio.to_thread(pickle.loads, reply)
    if isinstance(outcome, ToolError):
        raise copy(outcome)  # The local itself would tie this frame, and the file that it holds, into a cycle.
    return outcome


@lru_cache(1)
def _process_limit(loop: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """The limit on children that run at once. It is made anew for each event loop, since it belongs to one."""
    return asyncio.Semaphore(MOST_AT_ONCE)


def _main() -> None:
    """Run the job on standard input, and write its outcome to standard output."""
    function, arguments, seconds = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        cpu_seconds = int(seconds) + 2  # In case the parent is killed first.
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    try:
        with redirect_stdout(sys.stderr):
            outcome = function(*arguments)
    except ToolError as error:
        outcome = error
    except MemoryError:
        outcome = ToolError(TOO_MUCH)
    except Exception:
        outcome = ToolError(N_("I could not read that. It may be damaged, or not what its name says."))
    pickle.dump(outcome, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # Nothing here is worth tidying up.


if __name__ == "__main__":
    _main()
