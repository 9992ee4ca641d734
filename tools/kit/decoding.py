"""Turning bytes and HTML into plain text. The libraries load at first use, which is in a child process."""

import re
import unicodedata
from typing import Any, Literal, NamedTuple, TypeAlias

CodePage: TypeAlias = Literal["cp1252", "cp1251"]
WESTERN: CodePage = "cp1252"
CYRILLIC: CodePage = "cp1251"
CYRILLIC_LANGUAGES = ("ru", "uk", "be", "bg", "sr", "mk", "kk", "ky")
TABLE_TAGS = ("table", "tr", "td", "th")


class Decoded(NamedTuple):
    text: str
    is_unicode: bool


def code_page_of(language: str) -> CodePage:
    """The code page in which Windows saves text for someone who speaks this language."""
    return CYRILLIC if language[:2] in CYRILLIC_LANGUAGES else WESTERN


def decode(content: bytes, code_page: CodePage = WESTERN) -> Decoded:
    """Read bytes as Unicode if they are that, and otherwise in the code page."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", code_page])
    text = unicodedata.normalize("NFC", (decoded.unicode_markup or "").replace("\0", ""))
    return Decoded(text, is_unicode=(decoded.original_encoding or "utf").startswith("utf"))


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
    text = inscriptis.get_text(html, ParserConfig(css=styles, custom_html_tag_handler_mapping=handlers))
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip()
