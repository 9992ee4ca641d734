"""The text of HTML whose tree would not fit in a child process. It is read as it passes, and no tree is built."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urljoin

FED_AT_ONCE = 1 << 16
MOST_LINKED_BYTES = 5 << 20  # Links can come to many times a page's size, so from here on only their words are kept.
UNSHOWN = {"head", "script", "style", "svg", "template", "noscript", "select"}
SURROUNDINGS = {"nav", "aside", "footer"}
HEADINGS = {f"h{level}": b"#" * level + b" " for level in range(1, 7)}
BLOCKS = {"p", "div", "br", "li", "tr", "dt", "dd", "pre", "blockquote", "section", "article", "table", *HEADINGS}
CELLS = {"td", "th"}
SPACES = re.compile(r"\s+")


class LargeHtml:
    """Reads HTML into its `title`, and its `text` in UTF-8, with a line for each paragraph and each row of a table.

    With the `url` of a page, the text is Markdown with links, and leaves out the page's menus and footer.
    """

    def __init__(self, html: bytes, encoding: str | None, url: str = "") -> None:
        from lxml import etree

        self.title = ""
        self.text = bytearray()
        self._url = url
        self._left_out = UNSHOWN | SURROUNDINGS if url else UNSHOWN
        self._depth_left_out = 0
        self._depth_preformatted = 0
        self._is_in_title = False
        self._link = ""
        self._link_start = 0
        try:
            parser = etree.HTMLParser(target=self, encoding=encoding, huge_tree=True)
        except LookupError:
            parser = etree.HTMLParser(target=self, huge_tree=True)
        for start in range(0, len(html), FED_AT_ONCE):
            parser.feed(html[start : start + FED_AT_ONCE])
        parser.close()

    # The parser calls these four.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._is_in_title = tag == "title" and not self.title
        self._depth_left_out += tag in self._left_out
        self._depth_preformatted += tag == "pre"
        if self._depth_left_out:
            return
        if tag in BLOCKS:
            self._end_line()
        if tag in HEADINGS and self._url:
            self.text += HEADINGS[tag]
        elif tag in CELLS and not self._is_at_line_start():
            self.text += b" | "
        elif tag == "a":
            self._link = attributes.get("href", "").strip()
            self._link_start = len(self.text)

    def end(self, tag: str) -> None:
        self._is_in_title = False
        if tag in BLOCKS:
            self._end_line()
        elif tag == "a":
            self._end_link()
        self._depth_left_out -= tag in self._left_out
        self._depth_preformatted -= tag == "pre"

    def data(self, words: str) -> None:
        if self._is_in_title:
            self.title += words
        if self._depth_left_out:
            return
        if not self._depth_preformatted:
            words = SPACES.sub(" ", words)
            if self._is_at_line_start() or self.text.endswith(b" "):
                words = words.lstrip()
        self.text += words.encode()

    def close(self) -> None:
        self._end_line()

    def _is_at_line_start(self) -> bool:
        return not self.text or self.text.endswith(b"\n")

    def _end_line(self) -> None:
        if not self._is_at_line_start():
            self.text += b"\n"

    def _end_link(self) -> None:
        link = self._link
        self._link = ""
        if not self._url or not link or link.startswith("#") or len(self.text) > MOST_LINKED_BYTES:
            return
        words = self.text[self._link_start :].strip()
        with suppress(ValueError):
            address = urljoin(self._url, link)
            if words and address.startswith(("http://", "https://")):
                self.text[self._link_start :] = b"[%s](%s)" % (words, address.encode())
