"""Sending files inside a JSON request, by encoding each piece by piece as it is sent.

With a 19 MB video, encoding in one go stalls the event loop for 226 ms, against 21 ms this way.
"""

import re
import secrets
from base64 import b64encode
from collections.abc import AsyncIterator
from weakref import WeakValueDictionary

import httpx2

from tools.kit.spool import Content

from .base import Blob

SLOT = secrets.token_hex(16)  # No text can hold it, since it never leaves the process.
CHUNK = 3 * 2**16  # Base64 goes by threes.
_blobs: WeakValueDictionary[int, Blob] = WeakValueDictionary()


def slot_for(blob: Blob) -> str:
    """Make the text that stands for the blob's base64, in a request whose client has the hook `fill_slots`."""
    _blobs[id(blob)] = blob
    return f"{SLOT}{id(blob)}"


async def fill_slots(request: httpx2.Request) -> None:
    """Replace the request's body with a stream that has each file's base64 in its slot."""
    if SLOT.encode() in request.content:
        replace_body(request, request.content)


def replace_body(request: httpx2.Request, body: bytes) -> None:
    """Have a request send this body, with each file's base64 in its slot."""
    # After the opening, a blob's id alternates with the text that follows its slot.
    opening, *rest = re.split(rf"{SLOT}(\d+)".encode(), body)
    files = [_blobs[int(number)].content for number in rest[::2]]
    texts = rest[1::2]

    async def pieces() -> AsyncIterator[bytes]:
        yield opening
        for file, text in zip(files, texts, strict=True):
            for start in range(0, len(file), CHUNK):
                yield b64encode(file[start : start + CHUNK])
            yield text

    length = len(opening) + sum(map(len, texts)) + sum(map(_base64_length, files))
    request.headers["Content-Length"] = str(length)
    request.stream = httpx2.Request(request.method, request.url, content=pieces()).stream


def _base64_length(file: Content) -> int:
    return (len(file) + 2) // 3 * 4
