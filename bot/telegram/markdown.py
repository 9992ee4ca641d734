"""A model's Markdown as styled text. Where markup could be meant literally, it is left as written."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from .styled import Span, Styled

STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
WEB_ADDRESS = re.compile(r"https?://([\w-]+\.)+[a-z]{2,}(:\d{1,5})?([/?#]\S*)?", re.I)
PHONE_COLUMNS = 34
MARKUP = re.compile(r"[\n*_`~\[<&\\#>|]|^\W|^\d+[.)]")


class Style(NamedTuple):
    kind: str
    detail: str = ""  # as in a Span


BOLD = Style("bold")
QUOTE = Style("blockquote")
PREFORMATTED = Style("pre")
Row: TypeAlias = list[Sequence[Token]]  # The inline tokens of each cell.


@cache
def _parser() -> MarkdownIt:
    # Without HTML, so that List<int> is text, and without link definitions, which would vanish.
    return MarkdownIt("js-default").disable(["reference", "text_join"])


def render(markdown: str) -> Styled:
    if not MARKUP.search(markdown):
        return Styled(markdown.strip())
    writer = Writer(re.split(r"\r\n?|\n", markdown))
    writer.write_blocks(iter(_parser().parse(markdown)))
    styled = writer.result()
    return styled if styled.text.strip() else Styled(markdown.strip())


class Writer:
    """Builds styled text from the parser's tokens."""

    def __init__(self, source: list[str]) -> None:
        self._source = source
        self._pieces: list[str] = []
        self._length = 0
        self._word = ""  # The end of the text so far, back to the last white space.
        self._spans: list[Span] = []
        self._styles: list[Style] = []  # in force, outermost first
        self._open: list[Span] = []  # The spans that the last text was written in.
        self._gap = ""  # Owed before the next text.

    def result(self) -> Styled:
        return Styled("".join(self._pieces), self._spans)

    def write(self, text: str, code: Style | None = None) -> None:
        """Add text in the styles that are in force, or as code, after any gap that is owed."""
        if not text:
            return
        styles = list(dict.fromkeys(self._styles))
        if code:  # Telegram allows code inside a quote, but inside no other style.
            styles = [style for style in styles if style == QUOTE]
            styles.append(code)
        continued = self._count_open(styles)
        if self._gap:
            continued = min(continued, styles.count(QUOTE))  # Only a quote goes on across a gap.
            self._append(self._gap if self._pieces else "")
            self._gap = ""
        fresh = [Span(style.kind, self._length, self._length, style.detail) for style in styles[continued:]]
        self._open = self._open[:continued] + fresh
        self._spans += fresh
        self._append(text)
        for span in self._open:
            span.end = self._length

    def _count_open(self, styles: list[Style]) -> int:
        """How many of these styles, from the outermost, have their span open already."""
        count = 0
        for style, span in zip(styles, self._open, strict=False):
            if style != (span.kind, span.detail):
                break
            count += 1
        return count

    def _append(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)
        tail = (self._word + text)[-300:]
        self._word = re.split(r"\s", tail)[-1]

    def write_blocks(self, tokens: Iterator[Token]) -> None:
        list_depth = 0
        for token in tokens:
            match token.type:
                case "inline":
                    self.write_inline(token.children or [])
                case "fence" | "code_block":
                    self._write_code_block(token, in_list=list_depth > 0)
                case "hr":
                    self.write("———")
                    self._gap = "\n\n"
                case "table_open":
                    self._write_table(token, _read_rows(tokens))
                    self._gap = "\n\n"
                case "list_item_open":
                    self._write_list_marker(token, list_depth)
                case "bullet_list_open" | "ordered_list_open":
                    list_depth += 1
                case "bullet_list_close" | "ordered_list_close":
                    list_depth -= 1
                    if not list_depth:
                        self._gap = "\n\n"
                case "heading_open":
                    self._styles.append(BOLD)
                case "blockquote_open":
                    self._styles.append(QUOTE)
                case "heading_close" | "blockquote_close":
                    self._styles.pop()
                    self._gap = "\n\n"
                case "paragraph_close":
                    self._gap = "\n" if token.hidden else "\n\n"  # The paragraphs of a tight list are hidden.

    def _write_code_block(self, token: Token, *, in_list: bool) -> None:
        if in_list and not self._gap:
            self._gap = "\n"
        info = token.info.split()
        language = info[0][:30] if info else ""
        self.write(token.content.rstrip("\n"), Style("pre", language))
        self._gap = "\n" if in_list else "\n\n"

    def _write_list_marker(self, token: Token, depth: int) -> None:
        if not self._gap:
            self._gap = "\n"
        indent = "   " * (depth - 1)
        marker = f"{token.info}{token.markup}" if token.info else "•"
        self.write(f"{indent}{marker} ")

    def write_inline(self, tokens: Sequence[Token]) -> None:
        closers: list[str | None] = []  # What each open mark writes at its end. None if it began a style.
        for index, token in enumerate(tokens):
            if token.nesting > 0:
                closers.append(self._open_mark(token, tokens[index + 1 : index + 4]))
            elif token.nesting < 0:
                self._close_mark(closers.pop())
            elif token.type == "code_inline":
                self.write(token.content, Style("code"))
            elif token.type == "image":
                address = str(token.attrs["src"])
                self.write(f"{token.content} ({address})" if token.content else address)
            elif token.type in ("softbreak", "hardbreak"):
                self.write("\n")
            elif token.info == "escape" and self._keeps_backslash(token):
                self.write(token.markup)
            else:
                self.write(token.content)

    def _keeps_backslash(self, escape: Token) -> bool:
        """Whether an escape is more likely part of a path or a pattern."""
        if self._word.isdigit():  # Only "1\." is plainly an escape.
            return False
        return escape.content in "\\.()[]{}" or bool(re.search(r"\\|^\w:$", self._word))

    def _open_mark(self, token: Token, following: Sequence[Token]) -> str | None:
        """Begin a link or an emphasis. Returns the text to write at its end, or None if it began a style."""
        if token.type == "link_open":
            return self._open_link(token, following[0])
        if self._is_literal(token, following):
            self.write(token.markup)
            return token.markup
        self._styles.append(Style(STYLES[token.tag]))
        return None

    def _open_link(self, token: Token, first_inside: Token) -> str | None:
        address = str(token.attrs["href"])
        if token.markup == "autolink" or not address:
            return ""
        if WEB_ADDRESS.fullmatch(address) and first_inside.type not in ("link_close", "code_inline"):
            self._styles.append(Style("text_link", address))
            return None
        shown_address = _parser().normalizeLinkText(address)
        if not self._gap and self._word[-1:].isalnum():  # A call such as table[key](argument).
            self.write("[")
            return f"]({shown_address})"
        return f" ({shown_address})"

    def _close_mark(self, closer: str | None) -> None:
        if closer is None:
            self._styles.pop()
        else:
            self.write(closer)

    def _is_literal(self, token: Token, following: Sequence[Token]) -> bool:
        """Whether a mark of emphasis is meant as written, as in 2*3*4, a URL, __init__ and src/**/*.py."""
        word = "" if self._gap else self._word
        before = word[-1:]
        inside = next((after.content for after in following if after.content), "")
        # Scripts without spaces can only put emphasis in the middle of a run of letters.
        glued = (before.isalnum() or before in (")", "]")) and east_asian_width(before) not in "WF"
        in_path = token.markup[0] == "_" and before in ("/", "=", ".", "\\")
        dunder = token.markup == "__" and inside.isidentifier() and inside.islower()
        glob = inside.startswith(("/", ".")) and (token.markup == "*" or before == "/")
        return glued or in_path or dunder or glob or "://" in word

    def _write_table(self, opening: Token, rows: list[Row]) -> None:
        """Write a table aligned if it fits a phone, and otherwise as one short block to a row."""
        first_line, end_line = opening.map or (0, 0)
        lines = self._source[first_line:end_line]
        if any(_count_cells(line) > len(rows[0]) for line in lines):  # The parser drops cells beyond the header's.
            self.write("\n".join(lines), PREFORMATTED)
            return
        cells = [_render_row(row) for row in rows]
        widths = [_column_width(column) for column in zip(*cells, strict=True)]
        fits_phone = sum(widths) + 2 * (len(widths) - 1) <= PHONE_COLUMNS
        has_link = any(_has_link(row) for row in cells)
        if len(rows) == 1 or (fits_phone and not has_link):
            self.write(_aligned(cells, widths), PREFORMATTED)
            return
        for row in rows[1:]:
            self._write_row_as_block(cells[0], row)

    def _write_row_as_block(self, titles: list[Styled], row: Row) -> None:
        """Write each cell on a line after its column's title, the first in bold."""
        for column, (title, cell) in enumerate(zip(titles, row, strict=True)):
            if column == 0:
                self._styles.append(BOLD)
            if title.text:
                self.write(f"{title.text}: ")
            self.write_inline(cell)
            if column == 0:
                self._styles.pop()
            self._gap = "\n"
        self._gap = "\n\n"


def _read_rows(tokens: Iterator[Token]) -> list[Row]:
    """Take a table's tokens, up to its end."""
    rows: list[Row] = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.children or [])
    return rows


def _count_cells(line: str) -> int:
    inner = line.strip(" >\t").strip("|")
    return len(escapedSplit(inner))


def _render_row(row: Row) -> list[Styled]:
    cells = []
    for tokens in row:
        writer = Writer([])
        writer.write_inline(tokens)
        cells.append(writer.result())
    return cells


def _has_link(cells: list[Styled]) -> bool:
    return any(span.kind == "text_link" for cell in cells for span in cell.spans)


def _aligned(cells: list[list[Styled]], widths: list[int]) -> str:
    lines = []
    for row in cells:
        padded = [_padded(cell.text, width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded))
    rule = "  ".join("─" * width for width in widths)
    lines.insert(1, rule)
    return "\n".join(line.rstrip() for line in lines)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _column_width(column: Sequence[Styled]) -> int:
    return max(_width(cell.text) for cell in column)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
