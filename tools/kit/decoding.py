"""Turning bytes and HTML into plain text. The libraries load at first use, which is in a child process."""

import re
import unicodedata
from typing import Any, Literal, NamedTuple, TypeAlias

from .language import N_

CodePage: TypeAlias = Literal["cp1252", "cp1251"]
WESTERN: CodePage = "cp1252"
CYRILLIC: CodePage = "cp1251"
OTHER_CODE_PAGE = {WESTERN: CYRILLIC, CYRILLIC: WESTERN}
READ_AS = {WESTERN: N_("Read as Western European"), CYRILLIC: N_("Read as Cyrillic")}  # For a button.
CHECK_THE_LETTERS = N_("It is not Unicode, so check the letters: {line}")
CYRILLIC_LANGUAGES = ("ru", "uk", "be", "bg", "sr", "mk", "kk", "ky")
NOT_ASCII = re.compile(r"[^\x00-\x7f]")
SHOWN_BEFORE = 30
SHOWN_AFTER = 50
XML_DECLARATION = re.compile(r"<\?xml[^>]*>?")
TABLE_TAGS = ("table", "tr", "td", "th")


class Decoded(NamedTuple):
    text: str
    in_code_page: bool  # It is not Unicode and declares no charset, so its letters may be wrong.
    is_garbled: bool  # Some of its bytes are no characters.

    @property
    def telling_line(self) -> str:
        """The first line that the code page bears on, from a little before the first such letter."""
        letter = NOT_ASCII.search(self.text) if self.in_code_page else None
        if not letter:
            return ""
        before = self.text[max(letter.start() - SHOWN_BEFORE, 0) : letter.start() + 1].splitlines()[-1]
        after = self.text[letter.end() : letter.end() + SHOWN_AFTER]
        return " ".join((before + re.split(r"[\r\n]", after)[0]).split())


def code_page_of(language: str) -> CodePage:
    """The code page in which Windows saves text for someone who speaks this language."""
    return CYRILLIC if language in CYRILLIC_LANGUAGES else WESTERN


def decode(content: bytes, code_page: CodePage = WESTERN, declared: str = "") -> Decoded:
    """Read bytes as Unicode if they are that, else in any charset that was declared, and else in the code page."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", declared or code_page])
    text = unicodedata.normalize("NFC", (decoded.unicode_markup or "").replace("\0", ""))
    is_known = (decoded.original_encoding or "utf").startswith("utf") or decoded.original_encoding == declared
    return Decoded(text, in_code_page=not is_known, is_garbled=bool(text) and decoded.contains_replacement_characters)


def html_to_text(html: str) -> str:
    """The words that a browser would show, with a line for each paragraph and each row of a table."""
    import inscriptis
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.html_properties import Display
    from inscriptis.model.config import ParserConfig
    from inscriptis.model.html_element import HtmlElement
    from inscriptis.model.tag import CustomHtmlTagHandlerMapping

    # Mail is laid out with tables. Drawn as columns, the sentences of neighbouring cells would be interleaved.
    row = HtmlElement(display=Display.block)
    cell = HtmlElement(display=Display.inline, prefix=" ", suffix=" ")
    styles = CSS_PROFILES["strict"] | {"table": row, "tr": row, "td": cell, "th": cell}
    no_drawing: dict[str, Any] = dict.fromkeys(TABLE_TAGS, lambda *arguments: None)
    handlers = CustomHtmlTagHandlerMapping(no_drawing, no_drawing)
    html = XML_DECLARATION.sub("", html)  # lxml refuses a str that has one.
    text = inscriptis.get_text(html, ParserConfig(css=styles, custom_html_tag_handler_mapping=handlers))
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip()
