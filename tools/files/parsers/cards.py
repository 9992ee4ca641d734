"""The text of contact cards, without their pictures and their encodings."""

import quopri
import re

from tools.kit.decoding import decode

FOLD = re.compile(r"\n[ \t]")
PROPERTY = re.compile(r"^([^:\n]*+):(.*)$", re.M)
# Android writes any letter beyond ASCII as quoted-printable, whose long lines end in "=".
QUOTED_PRINTABLE = re.compile(r"^[^:\n]{0,200}QUOTED-PRINTABLE[^:\n]{0,200}:(?:.*=\n)*+.*", re.M | re.I)
CHARSET = re.compile(r"CHARSET=([\w-]+)", re.I)
ESCAPE = re.compile(r"\\(.)")
UNREAD = {"BEGIN", "VERSION", "PRODID", "PHOTO", "LOGO", "SOUND", "KEY", "UID", "REV"}
HOW_IT_IS_WRITTEN = ("CHARSET=", "ENCODING=", "QUOTED-PRINTABLE")


def card_text(vcards: str) -> str:
    """A line for each property, and an empty one after each card."""
    text = re.sub(r"\r\n?", "\n", vcards)
    text = FOLD.sub("", QUOTED_PRINTABLE.sub(lambda match: match[0].replace("=\n", ""), text))
    lines = []
    for heading, value in PROPERTY.findall(text):
        name, *parameters = heading.upper().split(";")
        name = name.rpartition(".")[2]  # Apple numbers its groups, as in item1.TEL.
        if name == "END":
            lines.append("")
        elif name not in UNREAD and "BASE64" not in heading.upper():
            kinds = [
                each.removeprefix("TYPE=").lower() for each in parameters if not each.startswith(HOW_IT_IS_WRITTEN)
            ]
            lines.append(f"{' '.join([name, *kinds])}: {_plain(heading, value)}")
    return "\n".join(lines).strip() or vcards


def _plain(heading: str, value: str) -> str:
    if "QUOTED-PRINTABLE" in heading.upper():
        charset = CHARSET.search(heading)
        value = decode(quopri.decodestring(value.encode()), declared=charset[1] if charset else "").text
    return ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], value.strip("; "))
