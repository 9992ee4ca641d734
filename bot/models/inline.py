"""Files in a JSON request. Each is encoded as it is sent, since in one go that would stall every chat."""

import re
import secrets
from base64 import b64encode
from collections.abc import AsyncIterator
from typing import Any
from weakref import WeakValueDictionary

from .base import Blob

SLOT = secrets.token_hex(16)  # No text can hold it, since it never leaves the process.
CHUNK = 3 * 2**16  # Base64 goes by threes.
_blobs: WeakValueDictionary[int, Blob] = WeakValueDictionary()


def slot_for(blob: Blob) -> str:
    """Stands for the blob's base64 in a request whose client has the hook `fill_slots`."""
    _blobs[id(blob)] = blob
    return f"{SLOT}{id(blob)}"


async def fill_slots(request: Any) -> None:
    """For httpx and httpx2 alike."""
    if SLOT.encode() not in request.content:
        return
    first, *rest = re.split(rf"{SLOT}(\d+)".encode(), request.content)
    files, texts = [_blobs[int(number)].content for number in rest[::2]], rest[1::2]

    async def pieces() -> AsyncIterator[bytes]:
        yield first
        for file, text in zip(files, texts, strict=True):
            for start in range(0, len(file), CHUNK):
                yield b64encode(file[start : start + CHUNK])
            yield text

    length = sum(map(len, [first, *texts])) + sum((len(file) + 2) // 3 * 4 for file in files)
    request.headers["Content-Length"] = str(length)
    request.stream = type(request)(request.method, request.url, content=pieces()).stream
