"""Turning a query into IMAP's search criteria. Whatever is no known prefix is text to look for."""

import re
from datetime import date
from typing import TypeAlias

from memory.store.columns import storable
from tools.kit.errors import ToolError

Criteria: TypeAlias = list[str | date]
TERM = re.compile(
    r'(?:(?P<prefix>from|to|subject|after|before|is): ?)?(?:"(?P<phrase>[^"]+)"|(?P<word>\S+))', re.IGNORECASE
)
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
DATE_KEYS = {"after": "SINCE", "before": "BEFORE"}
STATE_KEYS = {"unread": "UNSEEN", "read": "SEEN", "starred": "FLAGGED"}
FILE_SUFFIXES = (".pdf", ".ics", ".docx", ".xlsx", ".csv")
LONGEST_QUERY = 300
MOST_TERMS = 20


def tidy(query: str) -> str:
    """The query on one line."""
    return " ".join(CONTROL_CHARACTER.sub(" ", storable(query)).split())


def criteria_of(query: str) -> Criteria:
    query = tidy(query)
    terms = list(TERM.finditer(query))
    if len(query) > LONGEST_QUERY or len(terms) > MOST_TERMS:
        raise ToolError("That query is too long. Give a few words.")
    criteria: Criteria = ["UNDELETED", "UNDRAFT"]
    for term in terms:
        prefix = term["prefix"] or ""
        criteria += _criteria_of_term(prefix.lower(), term["phrase"] or term["word"])
    return criteria


def _criteria_of_term(prefix: str, text: str) -> Criteria:
    if prefix in DATE_KEYS:
        return [DATE_KEYS[prefix], _read_date(text)]
    if prefix == "is":
        if text.lower() not in STATE_KEYS:
            raise ToolError(f"After is: comes one of {', '.join(STATE_KEYS)}.")
        return [STATE_KEYS[text.lower()]]
    if prefix:
        return [prefix.upper(), text]
    if text.lower().endswith(FILE_SUFFIXES):  # Only TEXT looks at the names of attachments.
        return ["TEXT", text]
    # TEXT also looks at routing headers, where "amazon" or "google" is in half of all mail.
    return ["OR", "FROM", text, "OR", "TO", text, "OR", "SUBJECT", text, "BODY", text]


def _read_date(text: str) -> date:
    try:
        return date.fromisoformat(text.replace("/", "-"))
    except ValueError:
        raise ToolError("After after: and before: comes a date as YYYY-MM-DD.") from None
