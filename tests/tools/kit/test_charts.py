from datetime import date, timedelta

import pytest
from matplotlib.figure import Figure

from tools.kit.charts import Chart, draw_chart
from tools.kit.child_process import in_child

DAYS = [str(date(2030, 1, 1) + timedelta(days=n)) for n in range(300)]
LONG = [f"Очень длинное название категории номер {n}" for n in range(12)]


@pytest.fixture
def drawn(monkeypatch):
    """Draws a chart, and returns its figure."""
    figures = []
    save = Figure.savefig

    def save_and_keep(figure, *arguments, **options):
        figures.append(figure)
        save(figure, *arguments, **options)

    def drawn(kind, labels, values, locale="en_GB"):
        draw_chart(Chart(kind, "$5 or $6", labels, {"total": values}, locale))
        return figures[-1]

    monkeypatch.setattr(Figure, "savefig", save_and_keep)
    return drawn


def words_of(labels):
    return [label.get_text() for label in labels]


@pytest.mark.filterwarnings("error::UserWarning")  # Such as a missing glyph, or a layout that has no room.
@pytest.mark.parametrize(
    ("kind", "labels", "values"),
    [
        ("bar", ["one"], [3.5]),
        ("bar", LONG, [2_220_000 - n for n in range(12)]),
        ("bar", DAYS[:31], [n - 10.5 for n in range(31)]),
        ("bar", ["a", "b"], [0, None]),
        ("line", DAYS[:1], [72]),
        ("line", DAYS, [72 + n / 100 for n in range(300)]),
        ("line", LONG, list(range(12))),
    ],
)
def test_no_text_is_cut_off(drawn, kind, labels, values):
    figure = drawn(kind, labels, values, "ru")
    (axes,) = figure.axes
    for text in [*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels()]:
        box = text.get_window_extent()
        assert box.x0 >= 0
        assert box.x1 <= figure.bbox.x1


def test_long_labels_stay_apart_by_their_ends(drawn):
    (axes,) = drawn("bar", LONG, list(range(12))).axes
    assert len(set(words_of(axes.get_yticklabels()))) == 12


def test_figures_are_written_in_the_users_language(drawn):
    (axes,) = drawn("bar", ["a", "b"], [1234.5, 2], "de").axes
    assert words_of(axes.texts) == ["1.234,50", "2,00"]


@pytest.mark.parametrize(
    ("labels", "ticks"),
    [
        (["2030-01-01T08:00", "2030-01-01T20:00"], {"08:00", "12:00", "16:00", "20:00"}),
        (["2030-01-01T08:00", "2030-01-02T20:00"], {"Tue 08:00", "Wed 02:00", "Wed 20:00"}),
        (["2030-01-01", "2030-01-03"], {"1 Jan", "3 Jan"}),
    ],
)
def test_times_are_written_as_finely_as_their_span_needs(drawn, labels, ticks):
    (axes,) = drawn("line", labels, [38.5, 37]).axes
    assert set(words_of(axes.get_xticklabels())) == ticks


async def test_long_jagged_lines_fit_in_a_child():
    values = [float(number % 2) for number in range(5000)]
    chart = Chart("line", "Noise", [str(number) for number in range(5000)], dict.fromkeys("abcd", values), "en")
    assert (await in_child(draw_chart, chart, seconds=60)).startswith(b"\x89PNG")
