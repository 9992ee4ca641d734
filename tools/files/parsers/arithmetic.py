"""Refusing to calculate with text that is not a number, which SQLite takes for 0 or for its first digits."""

import re
import sqlite3
from typing import Any, NamedTuple

from tools.kit.errors import ToolError

NUMERIC_TEXT = re.compile(r"\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*)?", re.A)
STRING = r"'[^']*'"
NO_TABLE = r"(?!\s*\([^()]*\)\s*as\s*\()"  # As in WITH total(n) AS (…).
TOKEN = re.compile(
    rf"{STRING}|`[^`]*`|\"[^\"]*\"|\[[^]]*]|(?P<sum>\b(sum|avg|total){NO_TABLE}\s*\(\s*(distinct\b)?)|[()]",
    re.I,
)
CHECK = "only_numbers"
CHECK_START = f" {CHECK}("
CHECK_END = "/**/)"
# How a column is made a number before any sum sees it.
CALCULATIONS = (
    r"[-+*/%]\s*(\w+\.)?{name}\b(?!\s*[(.])",
    r"\b{name}\s*[-+*/%](?!>)",
    r"\b(abs|round|ceil|floor|sqrt)\s*\(\s*(\w+\.)?{name}\s*[,)]",
    r"\bcast\s*\(\s*(\w+\.)?{name}\s+as\s+(real|int|num|dec|float|double)",
)
LONGEST_QUOTED = 40


class ReadColumn(NamedTuple):
    schema: str
    table: str
    name: str


class NumberCheck:
    """Watches one query for words among the numbers that it calculates with."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._refused: str | None = None
        self.columns: dict[ReadColumn, None] = {}  # Those that the query reads, in order.
        db.create_function(CHECK, 1, self._only_numbers)

    def raise_if_summed(self) -> None:
        """Raise a ToolError if the query has failed because a sum met words."""
        if self._refused is None:
            return
        columns = list(self.columns)
        holding = [column for column in columns if self._texts_in(column, self._refused).fetchone()]
        with_words = holding or [column for column in columns if self._first_words_in(column)]
        raise _refusal(" or ".join(column.name for column in with_words) or "What is summed", self._refused)

    def raise_if_calculated(self, sql: str) -> None:
        """Raise a ToolError if the query does arithmetic on a column that has words."""
        bare = re.sub(r"[`\"\[\]]", "", re.sub(STRING, "''", sql))
        for column in list(self.columns):
            if re.search("|".join(CALCULATIONS).format(name=re.escape(column.name)), bare, re.I):
                words = self._first_words_in(column)
                if words:
                    raise _refusal(column.name, words)

    def _only_numbers(self, value: Any) -> Any:
        if isinstance(value, str) and not NUMERIC_TEXT.fullmatch(value):
            self._refused = value
            raise ValueError
        return value

    def _first_words_in(self, column: ReadColumn) -> str:
        return next((text for (text,) in self._texts_in(column) if not NUMERIC_TEXT.fullmatch(text)), "")

    def _texts_in(self, column: ReadColumn, only: str | None = None) -> sqlite3.Cursor:
        name = f'"{column.name}"'
        which = f"typeof({name}) = 'text' AND {name} = coalesce(?, {name})"
        return self._db.execute(f'SELECT {name} FROM {column.schema}."{column.table}" WHERE {which}', [only])


def with_checked_sums(sql: str) -> str:
    """Pass what each sum, avg and total is given through the check. The query has no comments."""
    closes_check: list[bool] = []  # For each bracket that is open.

    def rewrite(token: re.Match[str]) -> str:
        if token["sum"]:
            closes_check.append(True)
            return token[0] + CHECK_START
        if token[0] == "(":
            closes_check.append(False)
        elif token[0] == ")" and closes_check and closes_check.pop():
            return f"{CHECK_END})"
        return token[0]

    return TOKEN.sub(rewrite, sql)


def as_written(heading: str) -> str:
    """The heading of a result's column, without the checks."""
    return heading.replace(CHECK_START, "").replace(CHECK_END, "")


def _refusal(column: str, text: str) -> ToolError:
    return ToolError(
        f"{column} holds text that is not a number, such as {text[:LONGEST_QUOTED]!r}, so the result would be wrong. "
        "Leave such rows out, or make numbers of them with replace()."
    )
