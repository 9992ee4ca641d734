"""Telling which app's export a text is. This is asked of every uploaded text, so it loads nothing."""

import re
from typing import Literal, TypeAlias

ExportKind: TypeAlias = Literal["ChatGPT", "Claude", "Telegram", "WhatsApp"]
START_CHARACTERS = 200_000
DIRECTION_MARKS = "\u200e\u200f\u202a\u202c\ufeff"
SPACE = "[ \xa0\u202f]"
# "14/03/2024, 09:15 - " on Android, and "[14.03.24, 09:15:07] " on an iPhone.
WHATSAPP_LINE = re.compile(
    rf"(?<![^\r\n])[{DIRECTION_MARKS} ]{{0,9}}(?P<bracket>\[)?"
    rf"(?P<date>\d{{1,4}}[-/.] ?\d\d?[-/.] ?\d{{1,4}})\.? {{0,9}}(?:,|à|г\.,)?{SPACE}{{1,9}}"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"(?:\s?(?P<half>[ap]\.?\s?m\.?|vorm\.|nachm\.))?(?(bracket)\]|{SPACE}[-–]){SPACE}",
    re.I,
)
SPEAKER = re.compile(r'([^:\r\n"“]{1,60}):(?:[ \xa0]|$)', re.M)
LOG_LEVEL = re.compile(r"\b(DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL)\b")
JSON_STARTS: dict[ExportKind, re.Pattern[str]] = {
    "ChatGPT": re.compile(r'\s*\[\s*\{(?=.*"mapping"\s*:\s*\{)(?=.*"(create_time|author)"\s*:)', re.S),
    "Claude": re.compile(r'\s*\[\s*\{.*"chat_messages"\s*:\s*\[', re.S),
    "Telegram": re.compile(r'\s*\{(?=.*"messages"\s*:\s*\[).*"(date_unixtime|from_id)"\s*:', re.S),
}


def export_kind(text: str) -> ExportKind | None:
    start = text[:START_CHARACTERS]
    for kind, pattern in JSON_STARTS.items():
        if pattern.match(start):
            return kind
    return "WhatsApp" if WHATSAPP_LINE.match(start.lstrip()) and _names_speakers(start) else None


def _names_speakers(text: str) -> bool:
    """Whether a third of the dated lines go on with a name and a colon, as those of a diary or a log do not."""
    speakers = [SPEAKER.match(text, line.end()) for line in WHATSAPP_LINE.finditer(text)]
    people = [speaker for speaker in speakers if speaker and not LOG_LEVEL.search(speaker[1])]
    return 3 * len(people) >= len(speakers)
