"""What is stored about a file's tables, and how the model and the user are told of them."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict

from memory.json_types import JsonObject
from tools.kit.language import _

from .parsers.identifiers import sql_identifier
from .parsers.tables import LoadedTable

LONGEST_USAGE_NOTE = 1200
LONGEST_STEM_BEFORE_A_SHEET = 15


class TableDescription(BaseModel):
    """One table in `files.tables`. The model reads it in its stored form, which leaves out what is empty."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    rows: int
    columns: str  # Such as "item text, sold number".
    sheet: str = ""
    remarks: list[str] = []  # In English.


Descriptions: TypeAlias = dict[str, TableDescription]  # By the table's name, in the order of the file's database.


class DescribedTables(NamedTuple):
    descriptions: Descriptions
    receipt_lines: list[str]


def to_json(descriptions: Descriptions) -> JsonObject:
    return {name: description.model_dump(exclude_defaults=True) for name, description in descriptions.items()}


def from_json(stored: JsonObject) -> Descriptions:
    return {name: TableDescription.model_validate(fields) for name, fields in stored.items()}


def describe_tables(file_name: str, tables: Sequence[LoadedTable], taken_names: set[str]) -> DescribedTables:
    """Name a file's tables, and describe them to the model and to the user. The first has the file's own name."""
    stem = file_name.rpartition(".")[0]
    descriptions: Descriptions = {}
    lines = []
    for table in tables:
        sheet = sql_identifier(table.title, "sheet")
        wanted_name = f"{stem[:LONGEST_STEM_BEFORE_A_SHEET]} {sheet}" if descriptions else stem
        name = sql_identifier(wanted_name, "data", taken_names | descriptions.keys())
        descriptions[name] = TableDescription(
            rows=table.height,
            columns=table.columns,
            sheet=sheet if table.title else "",
            remarks=[remark.in_english() for remark in table.remarks],
        )
        lines.append(
            _("Table {name}. Rows: {rows}, columns: {columns}", name=name, rows=table.height, columns=table.width)
        )
        lines += [f"⚠️ {remark.for_user()}" for remark in table.remarks]
    return DescribedTables(descriptions, lines)


def usage_note(descriptions: Descriptions) -> str:
    """Tell the model which tool reads a file, and what its tables are.

    It is short, because the model keeps it unguarded and a stranger may have named the columns.
    """
    if not descriptions:
        return "read_file"
    text = str(to_json(descriptions))
    return "query_table: " + shorten(text, LONGEST_USAGE_NOTE, placeholder=" … (a query on a table tells more)")
