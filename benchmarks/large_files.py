"""What large files cost the worker: the longest stall of its event loop, its peak memory, and its memory afterwards.

    python -m benchmarks.large_files [--postgres URL] [SCENARIO ...]

Each scenario has a worker of its own. The peak is read from /proc, so this needs Linux.
"""

import argparse
import asyncio
import random
import re
import tempfile
from pathlib import Path

import psutil

from tests.support.gemini import failure
from tests.support.world import World

from .stalls import StallLog


async def send_videos(me):
    for _video in range(4):
        video = me.file(bytes(19_000_000), duration=5, width=1, height=1, mime_type="video/mp4")
        await me.say(video=video, caption="What is this?")


async def send_refused_videos(me):
    me.world.gemini.otherwise = failure(400, "Bad video.")
    await send_videos(me)


async def send_photos(me):
    for _photo in range(40):
        await me.say(photo=[me.file(bytes(950_000), width=9, height=9)], caption="What is this?")


async def send_and_export_documents(me):
    rows = "".join(f"item {number},{number}.50\n" for number in range(100_000))
    await me.upload("spending.csv", f"name,amount\n{rows}".encode())
    for megabytes in (10, 9, 8):
        scan = b"%PDF-1.4" + random.Random(megabytes).randbytes(megabytes * 1_000_000)
        await me.upload(f"scan{megabytes}.pdf", scan, "application/pdf", caption="Sum it up")
    await me.say("/export")


SCENARIOS = {
    "videos": send_videos,
    "refused": send_refused_videos,
    "photos": send_photos,
    "documents": send_and_export_documents,
}


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    kibibytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
    return kibibytes * 1024 / 1e6


async def measure(world, name):
    stalls = StallLog(world)
    world.gemini.otherwise = "All right."
    worker = await world.spawn_worker()
    me = world.person()
    await me.say("Hello")
    stalls.clear()
    await SCENARIOS[name](me)
    await asyncio.sleep(0.5)
    after = psutil.Process(worker.pid).memory_info().rss / 1e6
    peak = peak_megabytes(worker.pid)
    print(f"{name:10} stall {1000 * stalls.longest():.0f} ms, peak {peak:.0f} MB, afterwards {after:.0f} MB")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--postgres", help="an empty database on this machine")
    options = parser.parse_args()
    for name in options.scenarios or SCENARIOS:
        with tempfile.TemporaryDirectory() as folder:
            world = World(Path(folder), options.postgres)
            try:
                await measure(world, name)
            finally:
                await world.close()


if __name__ == "__main__":
    asyncio.run(main())
