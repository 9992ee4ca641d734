"""Sending the result of a query as a chart."""

from tools.kit.changes import changing
from tools.kit.charts import COLOURS, MOST_BARS, Chart, ChartKind, draw_chart
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult
from tools.kit.times import locale_for

from .parsers.sql import MOST_ROWS, QueryResult

DRAWING_SECONDS = 25


async def send_chart(ctx: Context, found: ToolResult[QueryResult], kind: ChartKind) -> ToolResult[QueryResult]:
    """Draw a result: its first column as labels, and its further columns of numbers as bars or lines."""
    picture = await in_child(draw_chart, _chart_of(ctx, found.output, kind), seconds=DRAWING_SECONDS)
    found.output["note"] = "The chart has been sent to the chat."
    async with changing(ctx, acts=False) as change:
        await change.send(Outgoing(file=File("chart.png", picture, "photo")))
        change.done(found.output, outside=found.outside)
    return found


def _chart_of(ctx: Context, result: QueryResult, kind: ChartKind) -> Chart:
    rows = result["rows"]
    most_rows = MOST_BARS if kind == "bar" else MOST_ROWS
    if not rows or len(rows) > most_rows or "note" in result:
        raise ToolError(f"A {kind} chart takes 1 to {most_rows} short rows. Aggregate, or use LIMIT.")
    label_name, *names = result["columns"]
    series: dict[str, list[float | None]] = {}
    for place, name in enumerate(names, 1):
        values = [row[place] for row in rows]
        if not any(isinstance(value, str) for value in values) and any(value is not None for value in values):
            series[name.replace("_", " ")] = [None if value is None else float(value) for value in values]
    if not 0 < len(series) <= len(COLOURS):
        raise ToolError(f"For a chart, select a label and then 1 to {len(COLOURS)} columns of numbers.")
    labels = ["–" if row[0] in (None, "") else str(row[0]) for row in rows]
    title = f"{', '.join(series)} · {label_name}".replace("_", " ")
    return Chart(kind, title, labels, series, str(locale_for(ctx.user.zone)))
