"""Text with styles, and cutting it to Telegram's limits."""

from dataclasses import dataclass, field, replace

LONGEST = 4096  # UTF-16 units
MOST_SPANS = 100


@dataclass
class Span:
    """A styled stretch of text, counted in characters. Telegram's UTF-16 offsets are worked out only for sending."""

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
        """The text from `start` to `end`, with its share of each span."""
        spans = [
            replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans_within(start, end)
        ]
        return Styled(self.text[start:end], spans)

    def spans_within(self, start: int, end: int) -> list[Span]:
        """The spans that lie there wholly or in part."""
        return [span for span in self.spans if span.start < end and span.end > start]


def units(text: str) -> int:
    """The length of a text in UTF-16 units, which is how Telegram counts."""
    return len(text.encode("utf-16-le")) // 2


def split(styled: Styled, longest: int = LONGEST) -> list[Styled]:
    """Cut a text into pieces that Telegram accepts. Nothing is lost but the white space at a cut."""
    text = styled.text
    pieces = []
    start = 0
    while start < len(text):
        end = _furthest_end(styled, start, longest)
        if end < len(text):
            end = _best_break(text, start, end)
        piece = text[start:end]
        if piece.strip():
            # Spaces at the start stay: they may be the indentation of code.
            pieces.append(styled.cut(end - len(piece.lstrip("\n")), start + len(piece.rstrip())))
        start = end
    return pieces


def _furthest_end(styled: Styled, start: int, longest: int) -> int:
    """The end of the longest piece from `start` that keeps to the limits on length and on spans."""
    end = min(start + longest, len(styled.text))
    while (excess := units(styled.text[start:end]) - longest) > 0:
        end -= (excess + 1) // 2
    span_starts = sorted(span.start for span in styled.spans_within(start, end))
    if len(span_starts) > MOST_SPANS:
        return max(span_starts[MOST_SPANS], start + 1)
    return end


def _best_break(text: str, start: int, end: int) -> int:
    """The end of the last paragraph, line, sentence or word in the second half of a piece."""
    for separator in ("\n\n", "\n", ". ", " "):
        found = text.rfind(separator, (start + end) // 2, end)
        if found > start:
            return found + len(separator)
    return end
