"""Bar and line charts that can be read on a phone without opening them. This runs in a child process."""

import io
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from .child_main import allow_untouched

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ChartKind: TypeAlias = Literal["bar", "line"]
COLOURS = ("#1f6fb5", "#c75b00", "#2c8a4b", "#8a4fb0")
MOST_BARS = 31
MOST_LABELS = 5  # under a line
LABEL_WIDTH = 18  # in characters, on each of two lines
BLAS_MEGABYTES = 64  # numpy's OpenBLAS reserves two buffers, of which a chart fills next to nothing.
FEWEST_ROWS = 3  # One bar alone would fill the picture.


class Chart(NamedTuple):
    kind: ChartKind
    title: str
    labels: list[str]  # A line whose labels are all ISO dates is spaced by them.
    series: dict[str, list[float | None]]  # By name, at most one for each colour.
    locale: str


def new_figure(height: float) -> "Figure":
    """A figure as wide as a phone, and this many inches high."""
    allow_untouched(BLAS_MEGABYTES)
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams["text.parse_math"] = False  # "$5 or $6" is no formula.
    matplotlib.rcParams["agg.path.chunksize"] = 400  # Drawn in one go, a long jagged line would not fit in memory.
    return Figure(figsize=(4.4, height), dpi=280, layout="constrained")


def draw_chart(chart: Chart) -> bytes:
    """Draw a chart as a PNG."""
    figure = new_figure(_height_of(chart))
    axes = figure.subplots()
    if chart.kind == "bar":
        _draw_bars(axes, chart)
    else:
        _draw_lines(axes, chart)
    figure.suptitle(textwrap.fill(chart.title, 38, max_lines=2), fontweight="bold")
    if len(chart.series) > 1:
        figure.legend(loc="outside lower center", frameon=False, ncols=2)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _height_of(chart: Chart) -> float:
    """In inches: for bars, room for each of them and for its name."""
    if chart.kind == "line":
        return 3.3
    has_long_label = any(len(label) > LABEL_WIDTH for label in chart.labels)
    row = max(0.24 * len(chart.series), 0.38 if has_long_label else 0)
    return min(max(2, 1 + row * len(chart.labels)), 12)


def _draw_bars(axes: "Axes", chart: Chart) -> None:
    """The bars lie on their side, where a phone has room for their names, and each ends in its figure."""
    thickness = 0.8 / len(chart.series)
    for number, (name, values) in enumerate(chart.series.items()):
        places = [row - 0.4 + thickness * (number + 0.5) for row in range(len(values))]
        bars = axes.barh(places, [value or 0 for value in values], thickness, color=COLOURS[number], label=name)
        axes.bar_label(bars, _figures(values, chart.locale), padding=3)
    axes.set_yticks(range(len(chart.labels)), [_on_two_lines(label) for label in chart.labels])
    spare_rows = max(FEWEST_ROWS - len(chart.labels), 0) / 2
    axes.set_ylim(len(chart.labels) - 0.4 + spare_rows, -0.6 - spare_rows)
    axes.margins(x=0.45)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _draw_lines(axes: "Axes", chart: Chart) -> None:
    times = _as_times(chart.labels)
    places = [time.timestamp() for time in times] or list(range(len(chart.labels)))
    for colour, (name, values) in zip(COLOURS, chart.series.items(), strict=False):
        points = sorted((place, value) for place, value in zip(places, values, strict=True) if value is not None)
        marker = "o" if len(points) <= MOST_BARS else ""
        axes.plot(*zip(*points, strict=True), color=colour, linewidth=1.6, marker=marker, markersize=3.5, label=name)
    ticks = _time_ticks(times, chart.locale) if times else _label_ticks(chart.labels)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.locator_params(axis="y", nbins=6)
    low, high = axes.get_ylim()
    levels = [float(level) for level in axes.get_yticks() if low <= level <= high]
    axes.set_yticks(levels, _figures(levels, chart.locale, is_scale=True))
    axes.grid(axis="y", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)


def _as_times(labels: list[str]) -> list[datetime]:
    try:
        return [datetime.fromisoformat(label).replace(tzinfo=UTC) for label in labels]
    except ValueError:
        return []


def _time_ticks(times: list[datetime], locale: str) -> dict[float, str]:
    """A few evenly spaced times, written as finely as their span needs."""
    from babel.dates import format_skeleton

    first = min(times)
    span = max(times) - first
    skeleton = "MMMd"
    moments = [first + span * step / 3 for step in range(4)]
    has_hours = any(time.hour or time.minute for time in times)
    if span.days > 300:
        skeleton = "yMMM"
    elif span.days < 1 and has_hours:
        skeleton = "Hm"
    elif span.days < 5 and has_hours:
        skeleton = "EHm"
        moments = [first, first + span / 2, first + span]
    elif span.days < 5:
        moments = sorted(times)
    by_label = {format_skeleton(skeleton, moment, locale=locale): moment.timestamp() for moment in reversed(moments)}
    return {place: label for label, place in by_label.items()}


def _label_ticks(labels: list[str]) -> dict[float, str]:
    step = -(-len(labels) // MOST_LABELS)
    return {place: _short(labels[place], 9) for place in range(0, len(labels), step)}


def _figures(values: Sequence[float | None], locale: str, *, is_scale: bool = False) -> list[str]:
    """The values with as many decimals as any of them needs: none, one, two, or for small ones more."""
    from babel.numbers import format_decimal

    present = [round(value, 9) for value in values if value is not None]
    pattern = "#,##0"
    if any(0 < abs(value) < 0.01 for value in present):
        pattern = "#,##0.######"
    elif any(value % 1 for value in present) and max(map(abs, present)) < 100_000:
        pattern = "#,##0.00"
    if pattern == "#,##0.00" and is_scale and all(round(value, 1) == value for value in present):
        pattern = "#,##0.0"
    return ["" if value is None else format_decimal(value, pattern, locale) for value in values]


def _on_two_lines(label: str) -> str:
    """A label that is too long even so keeps its end, which often tells it from the others."""
    lines = textwrap.wrap(label, LABEL_WIDTH)
    if len(lines) > 2:
        lines = [lines[0], "…" + " ".join(lines[1:])[1 - LABEL_WIDTH :]]
    return "\n".join(lines)


def _short(label: str, longest: int) -> str:
    line = " ".join(label.split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
