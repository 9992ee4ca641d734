"""Text with styles, and cutting it to Telegram's limits."""

from dataclasses import dataclass, field, replace

LONGEST = 4096  # UTF-16 units
MOST_SPANS = 100


@dataclass
class Span:
    """Counted in characters. Telegram's UTF-16 offsets are worked out only for sending."""

    kind: str
    start: int
    end: int
    detail: str = ""  # a link's address, or the language of code


@dataclass
class Styled:
    text: str = ""
    spans: list[Span] = field(default_factory=list)

    def __add__(self, other: "Styled") -> "Styled":
        shift = len(self.text)
        shifted = [replace(span, start=span.start + shift, end=span.end + shift) for span in other.spans]
        return Styled(self.text + other.text, self.spans + shifted)

    def cut(self, start: int, end: int) -> "Styled":
        inside = (span for span in self.spans if span.start < end and span.end > start)
        spans = [replace(s, start=max(s.start, start) - start, end=min(s.end, end) - start) for s in inside]
        return Styled(self.text[start:end], spans)


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def split(styled: Styled, longest: int = LONGEST) -> list[Styled]:
    """Pieces that Telegram accepts. Nothing is lost but the white space at a cut."""
    pieces, start, text = [], 0, styled.text
    while start < len(text):
        end = min(start + longest, len(text))
        while (excess := units(text[start:end]) - longest) > 0:
            end -= (excess + 1) // 2
        starts = sorted(span.start for span in styled.spans if span.start < end and span.end > start)
        if len(starts) > MOST_SPANS:
            end = max(starts[MOST_SPANS], start + 1)
        if end < len(text):
            end = _best_break(text, start, end)
        piece = text[start:end]
        if piece.strip():
            # Spaces at the start stay: they may be the indentation of code.
            pieces.append(styled.cut(end - len(piece.lstrip("\n")), start + len(piece.rstrip())))
        start = end
    return pieces


def _best_break(text: str, start: int, end: int) -> int:
    for separator in ("\n\n", "\n", ". ", " "):
        if (found := text.rfind(separator, (start + end) // 2, end)) > start:
            return found + len(separator)
    return end
