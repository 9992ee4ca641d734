"""Where files go that stand in for the process's own memory."""

import os
from functools import cache
from tempfile import gettempdir


@cache
def scratch_folder() -> str:
    """A folder on the disk. On many systems /tmp is itself in memory."""
    if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    return gettempdir()
