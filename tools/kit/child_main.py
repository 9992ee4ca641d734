"""The child's side of `child_process.py`. It imports little, since what it loads counts against the job's memory."""

import os
import pickle
import sys
from contextlib import redirect_stdout

from .errors import ToolError
from .language import N_

LARGEST_FILE = 512 << 20  # What does not fit in memory goes to the disk, which a runaway job must not fill.
TOO_MUCH = N_("That takes more time or memory than I allow for one job.")


def allow_untouched(megabytes: int) -> None:
    """Raise this child's limit by what a library reserves and never fills, which the limit counts all the same."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft != resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (soft + (megabytes << 20), hard))


def _set_limits(megabytes: int, seconds: float) -> None:
    if sys.platform == "linux":
        import resource

        _soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, hard))
        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
        cpu_seconds = int(seconds) + 2  # In case the parent is killed first.
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))


def main() -> None:
    """Run the job on standard input within the limits in the arguments, and write its outcome to standard output."""
    _set_limits(int(sys.argv[1]), float(sys.argv[2]))
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        with redirect_stdout(sys.stderr):
            outcome = function(*arguments)
    except ToolError as error:
        outcome = error
    except MemoryError:
        outcome = ToolError(TOO_MUCH)
    except Exception:
        outcome = ToolError(N_("I could not read that. It may be damaged, or not what its name says."))
    del arguments
    pickle.dump(outcome, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.flush()
    os._exit(0)  # Nothing here is worth tidying up.


if __name__ == "__main__":
    main()
