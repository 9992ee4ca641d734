"""A price chart that can be read on a phone without opening it."""

import io

from tools.kit.charts import new_figure


def draw(
    title: str, days: list[int], prices: list[float], trend: dict[int, float], label: str, ticks: dict[int, str]
) -> bytes:
    """Draw the prices as a PNG. `trend` is a line through its points, and `label` says what it is."""
    figure = new_figure(3.3)
    axes = figure.subplots()
    axes.axvspan(days[-1], max(trend), color="#f1f1f1", linewidth=0)
    axes.plot(days, prices, color="#1f6fb5", linewidth=1.6, marker="o", markersize=5, markevery=[-1])
    axes.plot(list(trend), list(trend.values()), "--", color="#c75b00", linewidth=1.3, label=label)
    figure.suptitle(title, fontweight="bold", wrap=True)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_ylim(bottom=max(0, axes.get_ylim()[0]))
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    axes.locator_params(axis="y", nbins=6)
    axes.grid(axis="y", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
