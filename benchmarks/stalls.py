"""Measuring how long a worker's event loop goes without running."""

# A stall counts for no more than the CPU time that the worker used in it, since a busy host also makes the loop late.
PLUGIN = """
import asyncio
import time

async def watch():
    while True:
        began = time.monotonic()
        cpu = time.process_time()
        await asyncio.sleep(0.005)
        late = time.monotonic() - began - 0.005
        stall = min(late, time.process_time() - cpu)
        if stall > 0.005:
            with open("stalls", "a") as stalls:
                print(stall, file=stalls)

task = asyncio.get_running_loop().create_task(watch())
"""


class StallLog:
    """The stalls of the workers that a world spawns from now on. They load a plugin from the world's folder."""

    def __init__(self, world):
        self._file = world.folder / "stalls"
        (world.folder / "stall_watcher.py").write_text(PLUGIN)
        world.env["PLUGINS_DIR"] = str(world.folder)

    def clear(self):
        self._file.write_text("")

    def longest(self):
        """The longest since the log was cleared, in seconds."""
        return max(map(float, self._file.read_text().split()), default=0)
