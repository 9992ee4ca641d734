"""Keeping a large email's bodies from the standard parser, which takes five times their size."""

import binascii
import re
import secrets
from email.message import EmailMessage
from typing import cast

SMALL_EMAIL_BYTES = 1 << 20
SMALL_BODY_BYTES = 2000
# A line that is no header, no part of one and no boundary. All from there to the next boundary is a body.
BODY_LINE = re.compile(rb"^(?![\x21-\x39\x3b-\x7e]*+:|From |--|\s|\Z)", re.M)
BEFORE_BOUNDARY = re.compile(rb"\n--")


class Bodies:
    """An email as an `outline`, in which a short mark stands for each long body."""

    def __init__(self, raw: bytes) -> None:
        self._prefix = secrets.token_hex(8).encode()
        self._mark = re.compile(self._prefix + rb"\.(\d+)\.")
        self._lifted: list[memoryview] = []
        self.outline = self._lift_bodies(raw) if len(raw) > SMALL_EMAIL_BYTES else raw

    def decoded(self, part: EmailMessage) -> bytes:
        """The content of a part of the outline."""
        payload = cast(str, part.get_payload() if self._lifted else "")
        if self._prefix.decode() not in payload:
            return cast(bytes, part.get_payload(decode=True) or b"")
        encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
        if encoding not in ("base64", "quoted-printable"):
            return self.put_back(cast(bytes, part.get_payload(decode=True)))
        if encoding == "base64":
            payload = payload.strip()  # A mark that stands alone needs no copy of its body.
        pieces = self._pieces(payload.encode(errors="ignore"))
        encoded = pieces[0] if len(pieces) == 1 else b"".join(pieces)
        return _from_base64(encoded) if encoding == "base64" else binascii.a2b_qp(encoded)

    def put_back(self, outline: bytes) -> bytes:
        """A piece of the outline with its bodies in place of their marks."""
        return b"".join(self._pieces(outline))

    def _pieces(self, outline: bytes) -> list[bytes | memoryview]:
        # Text alternates with the number of a body.
        split = enumerate(self._mark.split(outline))
        return [self._lifted[int(piece)] if index % 2 else piece for index, piece in split if piece]

    def _lift_bodies(self, raw: bytes) -> bytes:
        outline = bytearray()
        view = memoryview(raw)
        copied = 0
        end = 0
        while body := BODY_LINE.search(raw, end):
            boundary = BEFORE_BOUNDARY.search(raw, body.start())
            end = boundary.start() if boundary else len(raw)
            if end - body.start() > SMALL_BODY_BYTES:
                outline += view[copied : body.start()]
                outline += b"%s.%d." % (self._prefix, len(self._lifted))
                copied = end - 1 if boundary and raw[end - 1 : end] == b"\r" else end
                self._lifted.append(view[body.start() : copied])
        return bytes(outline + view[copied:])


def _from_base64(encoded: bytes | memoryview) -> bytes:
    """Decode base64 that may be cut short, and so end within a group of four."""
    for spare in range(6):
        try:
            return binascii.a2b_base64(encoded[: len(encoded) - spare])
        except binascii.Error:
            continue
    return b""
