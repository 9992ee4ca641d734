"""A model's Markdown as styled text. Where markup could be meant literally, it is left as written."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from .styled import Span, Styled

STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
WEB_ADDRESS = re.compile(r"https?://([\w-]+\.)+[a-z]{2,}(:\d{1,5})?([/?#]\S*)?", re.I)
PHONE_COLUMNS = 34
MARKUP = re.compile(r"[\n*_`~\[<&\\#>|]|^\W|^\d+[.)]")


@cache
def _parser() -> MarkdownIt:
    # Without HTML, so that List<int> is text, and without link definitions, which would vanish.
    return MarkdownIt("js-default").disable(["reference", "text_join"])


def render(markdown: str) -> Styled:
    if not MARKUP.search(markdown):
        return Styled(markdown.strip())
    writer = Writer(re.split(r"\r\n?|\n", markdown))
    writer.blocks(iter(_parser().parse(markdown)))
    styled = writer.result()
    return styled if styled.text.strip() else Styled(markdown.strip())


class Writer:
    def __init__(self, source: list[str]) -> None:
        self._source = source
        self._pieces: list[str] = []
        self._length = 0
        self._word = ""  # The end of the text so far, back to the last white space.
        self._spans: list[Span] = []
        self._styles: list[tuple[str, str]] = []  # in force, outermost first
        self._open: list[Span] = []
        self._gap = ""  # Owed before the next text.

    def result(self) -> Styled:
        return Styled("".join(self._pieces), self._spans)

    def write(self, text: str, code: tuple[str, str] | None = None) -> None:
        if not text:
            return
        styles = list(dict.fromkeys(self._styles))
        if code:  # Telegram allows code inside a quote, but inside no other style.
            styles = [*(style for style in styles if style[0] == "blockquote"), code]
        kept = 0
        while kept < min(len(styles), len(self._open)) and styles[kept] == (
            self._open[kept].kind,
            self._open[kept].detail,
        ):
            kept += 1
        if self._gap:
            kept = min(kept, sum(style[0] == "blockquote" for style in styles))
            gap, self._gap = self._gap, ""
            self._append(gap if self._pieces else "")
        fresh = [Span(kind, self._length, self._length, detail) for kind, detail in styles[kept:]]
        self._open = self._open[:kept] + fresh
        self._spans += fresh
        self._append(text)
        for span in self._open:
            span.end = self._length

    def _append(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)
        self._word = re.split(r"\s", (self._word + text)[-300:])[-1]

    def blocks(self, tokens: Iterator[Token]) -> None:
        depth = 0
        for token in tokens:
            kind, _underscore, edge = token.type.rpartition("_")
            if token.type == "inline":
                self.inline(token.children or [])
            elif token.type in ("fence", "code_block"):
                self._gap = self._gap or ("\n" if depth else "")
                self.write(token.content.rstrip("\n"), ("pre", next(iter(token.info.split()), "")[:30]))
                self._gap = "\n" if depth else "\n\n"
            elif token.type == "hr":
                self.write("———")
                self._gap = "\n\n"
            elif token.type == "table_open":
                self.table(token, tokens)
                self._gap = "\n\n"
            elif token.type == "list_item_open":
                self._gap = self._gap or "\n"
                self.write("   " * (depth - 1) + (f"{token.info}{token.markup} " if token.info else "• "))
            elif kind in ("bullet_list", "ordered_list"):
                depth += token.nesting
                self._gap = self._gap if depth else "\n\n"
            elif kind in ("heading", "blockquote") and edge == "open":
                self._styles.append(("bold" if kind == "heading" else "blockquote", ""))
            elif kind in ("heading", "blockquote", "paragraph") and edge == "close":
                if kind != "paragraph":
                    self._styles.pop()
                self._gap = "\n" if token.hidden else "\n\n"

    def inline(self, tokens: Sequence[Token]) -> None:
        closers: list[str | None] = []  # What each open mark writes at its end. None if it began a style.
        for index, token in enumerate(tokens):
            if token.nesting > 0:
                closers.append(self._begin(token, tokens[index + 1 : index + 4]))
            elif token.nesting < 0:
                if (closer := closers.pop()) is None:
                    self._styles.pop()
                self.write(closer or "")
            elif token.type == "code_inline":
                self.write(token.content, ("code", ""))
            elif token.type == "image":
                self.write(f"{token.content} ({token.attrs['src']})" if token.content else str(token.attrs["src"]))
            elif token.type in ("softbreak", "hardbreak"):
                self.write("\n")
            elif token.info == "escape" and (token.content in "\\.()[]{}" or re.search(r"\\|^\w:$", self._word)):
                # More likely a path or a pattern than an escape. Only "1\." is plainly one.
                self.write(token.content if self._word.isdigit() else token.markup)
            else:
                self.write(token.content)

    def _begin(self, token: Token, following: Sequence[Token]) -> str | None:
        if token.type == "link_open":
            address = str(token.attrs["href"])
            if token.markup == "autolink" or not address:
                return ""
            linkable = WEB_ADDRESS.fullmatch(address) and following[0].type != "link_close"
            if not linkable or any(after.type == "code_inline" for after in following[:1]):
                if not self._gap and self._word[-1:].isalnum():  # A call such as table[key](argument).
                    self.write("[")
                    return f"]({_parser().normalizeLinkText(address)})"
                return f" ({_parser().normalizeLinkText(address)})"
            self._styles.append(("text_link", address))
        elif self._is_literal(token, following):
            self.write(token.markup)
            return token.markup
        else:
            self._styles.append((STYLES[token.tag], ""))
        return None

    def _is_literal(self, token: Token, following: Sequence[Token]) -> bool:
        """As in 2*3*4, a URL's underscores, __init__ and src/**/*.py."""
        word = "" if self._gap else self._word
        inside = next((after.content for after in following if after.content), "")
        # Scripts without spaces can only put emphasis in the middle of a run of letters.
        glued = word and (word[-1].isalnum() or word[-1] in ")]") and east_asian_width(word[-1]) not in "WF"
        in_path = token.markup[0] == "_" and word[-1:] in ("/", "=", ".", "\\")
        dunder = token.markup == "__" and inside.isidentifier() and inside.islower()
        glob = inside.startswith(("/", ".")) and (token.markup == "*" or word.endswith("/"))
        return bool(glued or in_path or dunder or glob or "://" in word)

    def table(self, opening: Token, tokens: Iterator[Token]) -> None:
        """Aligned if it fits a phone, and otherwise one short block to a row."""
        rows: list[list[Sequence[Token]]] = []
        for token in tokens:
            if token.type == "table_close":
                break
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(token.children or [])
        lines = self._source[slice(*opening.map or (0, 0))]
        if any(len(escapedSplit(line.strip(" >\t").strip("|"))) > len(rows[0]) for line in lines):
            return self.write("\n".join(lines), ("pre", ""))  # The parser drops cells beyond the header's.
        cells = [[_alone(cell) for cell in row] for row in rows]
        widths = [max(_width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
        linked = any(span.kind == "text_link" for row in cells for cell in row for span in cell.spans)
        if len(rows) == 1 or (sum(widths) + 2 * len(widths) - 2 <= PHONE_COLUMNS and not linked):
            padded = [[c.text + " " * (w - _width(c.text)) for c, w in zip(row, widths, strict=True)] for row in cells]
            padded.insert(1, ["─" * width for width in widths])
            return self.write("\n".join("  ".join(row).rstrip() for row in padded), ("pre", ""))
        for row in rows[1:]:
            for column, (title, cell) in enumerate(zip_longest(cells[0], row)):
                self._styles += [("bold", "")] if column == 0 else []
                self.write(f"{title.text}: " if title.text else "")
                self.inline(cell)
                del self._styles[len(self._styles) - (column == 0) :]
                self._gap = "\n"
            self._gap = "\n\n"
        return None


def _alone(tokens: Sequence[Token]) -> Styled:
    writer = Writer([])
    writer.inline(tokens)
    return writer.result()


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
