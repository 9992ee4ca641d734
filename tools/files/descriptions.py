"""What is stored about a file's tables, and how the model is told of them."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import shorten
from typing import TypeAlias

from pydantic import BaseModel, ConfigDict, TypeAdapter

from memory.json_types import JsonObject

from .parsers.identifiers import sql_identifier
from .parsers.reading import Reading
from .parsers.tables import LoadedTable

READING = TypeAdapter(Reading)
LONGEST_USAGE_NOTE = 1200
LONGEST_STEM_BEFORE_A_SHEET = 15
MOST_EXCERPTS = 3


class TableDescription(BaseModel):
    """One table in `files.tables`. Its stored form leaves out what is empty."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    rows: int
    columns: str  # Such as "item text, sold number".
    sheet: str = ""
    remarks: list[str] = []  # In English.
    excerpt: list[str] = []  # Its first and last row and those unlike the rest, in the file's own words.
    left_out: list[int] = []  # The numbers of such rows under the header,
    apart: list[int] = []  # and of those that count even so.


Descriptions: TypeAlias = dict[str, TableDescription]  # By the table's name, in the order of the file's database.


def to_json(descriptions: Descriptions) -> JsonObject:
    return {name: description.model_dump(exclude_defaults=True) for name, description in descriptions.items()}


def from_json(stored: JsonObject) -> Descriptions:
    return {name: TableDescription.model_validate(fields) for name, fields in stored.items()}


def without_cells(descriptions: Descriptions) -> JsonObject:
    """As much as the model may have outside a quotation."""
    unquoted = {"rows", "columns", "sheet", "remarks"}
    return {name: each.model_dump(include=unquoted, exclude_defaults=True) for name, each in descriptions.items()}


def describe_tables(
    file_name: str, tables: Sequence[LoadedTable], taken_names: set[str], names_by_sheet: Mapping[str, str]
) -> Descriptions:
    """Name and describe a file's tables. The first has the file's own name, unless its sheet has a name already."""
    stem = file_name.rpartition(".")[0]
    descriptions: Descriptions = {}
    for table in tables:
        wanted_name = f"{stem[:LONGEST_STEM_BEFORE_A_SHEET]} {table.sheet}" if descriptions else stem
        free_name = sql_identifier(wanted_name, "data", {*taken_names, *descriptions, *names_by_sheet.values()})
        descriptions[names_by_sheet.get(table.sheet, free_name)] = TableDescription(
            rows=table.height,
            columns=table.columns,
            sheet=table.sheet,
            remarks=[remark.in_english() for remark in table.remarks],
            excerpt=list(_excerpt(table)),
            left_out=list(table.left_out),
            apart=list(table.apart),
        )
    return descriptions


def usage_note(descriptions: Descriptions) -> str:
    """Tell the model which tool reads a file, and what its tables are.

    It is short, because the model keeps it unguarded and a stranger may have named the columns.
    """
    if not descriptions:
        return "read_file"
    text = str(without_cells(descriptions))
    return "query_table: " + shorten(text, LONGEST_USAGE_NOTE, placeholder=" … (a query on a table tells more)")


def excerpt_lines(descriptions: Descriptions) -> list[str]:
    """The excerpts of a file's first tables, which are outside text."""
    first_tables = list(descriptions.items())[:MOST_EXCERPTS]
    return [f"{name}: {line}" for name, description in first_tables for line in description.excerpt]


def _excerpt(table: LoadedTable) -> Iterator[str]:
    yield f"header in row {table.header_row}" if table.header_row else "no header"
    for which, (number, text) in zip(("first", "last"), table.ends.items(), strict=False):
        yield f"{which}, row {number}: {text}"
    for which, rows in (("stands apart and is counted", table.apart), ("left out", table.left_out)):
        yield from (f"{which}, row {number}: {text}" for number, text in rows.items() if text)
