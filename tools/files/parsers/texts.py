"""Reading a file as text, never all at once, since one emoji makes a str take four bytes a letter."""

import io
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from tools.kit.decoding import WESTERN, CodePage, Decoded
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .formats import is_markup

PIECE_CHARACTERS = 200_000
START_BYTES = 100_000


@dataclass(frozen=True)
class Text:
    content: bytes
    encoding: str = "utf-8"
    mark_bytes: int = 0  # The length of its byte-order mark.
    in_code_page: bool = False  # It is not Unicode and declares no charset, so its letters may be wrong.

    def pieces(self) -> Iterator[str]:
        """The text in order. A piece ends with a line, unless that is very long."""
        stream = self.open(newline="")
        while piece := stream.read(PIECE_CHARACTERS):
            yield _cleaned(piece + stream.readline(PIECE_CHARACTERS))

    def lines(self) -> Iterator[str]:
        return map(_cleaned, self.open(newline=None))

    def start(self) -> str:
        return next(self.pieces(), "")

    def telling_line(self) -> str:
        """The first line that the code page bears on."""
        if not self.in_code_page:
            return ""
        lines = (Decoded(piece, in_code_page=True, is_garbled=False).telling_line for piece in self.pieces())
        return next(filter(None, lines), "")

    def open(self, newline: str | None) -> io.TextIOWrapper:
        stream = io.BytesIO(self.content)
        stream.seek(self.mark_bytes)
        return io.TextIOWrapper(stream, self.encoding, newline=newline)


def open_text(content: bytes, code_page: CodePage | None = None) -> Text:
    """Take a file for Unicode, else for any charset that it declares, else for the code page, or raise a ToolError."""
    from bs4.dammit import EncodingDetector

    start = content[:START_BYTES]
    declared = EncodingDetector.find_declared_encoding(start, is_html=True) if is_markup(start) else None
    detector = EncodingDetector(start, user_encodings=["utf-8", declared or code_page or WESTERN])
    for encoding in detector.encodings:
        is_known = encoding.startswith("utf") or encoding == declared
        text = Text(content, encoding, len(start) - len(detector.markup), in_code_page=not is_known)
        if _is_decodable(text):
            return text
    raise ToolError(N_("I cannot read that as text. Save it as UTF-8 and send it again."))


def whole_text(content: bytes, code_page: CodePage | None = None) -> str:
    return "".join(open_text(content, code_page).pieces())


def _is_decodable(text: Text) -> bool:
    try:
        stream = text.open(newline="")
        while stream.read(PIECE_CHARACTERS):
            pass
    except (UnicodeError, LookupError):
        return False
    return True


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\0", ""))
