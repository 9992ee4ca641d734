import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.telegram.client import entities
from bot.telegram.markdown import render
from bot.telegram.styled import Span, split
from tests.support.telegram import check_text


def without_spaces(text):
    return "".join(text.split())


def styles(markdown):
    styled = render(markdown)
    return [(span.kind, styled.text[span.start : span.end]) for span in styled.spans]


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and x**2 + y**2",
        "(a+b)*c*(d+e)",
        "$306 and $182, ~5 or ~10",
        "List<int> and <div>kept</div>",
        "https://x.example/a_b_c and https://x.example/_private_/y*z*",
        "snake_case_name, __init__.py and *args, **kwargs",
        r"C:\Users\_me\*.txt and \\server\share and \d+\.\d+",
        "rm *.log */*.tmp and src/**/a/**/b.py",
        "a || b || c",
        "table[key](argument)",
        "[1]: https://example.org/source",
        "7. seven\n8. eight",
    ],
)
def test_what_could_be_meant_literally_arrives_as_written(text):
    assert render(text).text == text


def test_markup_arrives_as_styles():
    markdown = "# Title\n\n**bold *both*** ~~gone~~ `code` [site](https://example.org) 日本**語**です\n\n> quoted"
    assert styles(markdown) == [
        ("bold", "Title"),
        ("bold", "bold both"),
        ("italic", "both"),
        ("strikethrough", "gone"),
        ("code", "code"),
        ("text_link", "site"),
        ("bold", "語"),
        ("blockquote", "quoted"),
    ]


def test_lists_keep_their_shape():
    assert render("Do:\n\n- a\n  1. b\n  2. c\n- d\n\nEnd").text == "Do:\n\n• a\n   1. b\n   2. c\n• d\n\nEnd"


def test_a_link_that_telegram_would_refuse_shows_its_address():
    assert render("see [the file](docs/a.md)").text == "see the file (docs/a.md)"


def test_a_narrow_table_is_aligned_and_a_wide_one_becomes_blocks():
    assert styles("| a | bb |\n|-|-|\n| ccc | d |") == [("pre", "a    bb\n───  ──\nccc  d")]
    wide = render("| City | Notes |\n|-|-|\n| Lisbon | Steep streets and a great many old trams |\n| Osaka | Food |")
    assert wide.text == "City: Lisbon\nNotes: Steep streets and a great many old trams\n\nCity: Osaka\nNotes: Food"


def test_a_row_with_more_cells_than_its_header_keeps_them():
    assert "extra" in render("| a | b |\n|-|-|\n| 1 | 2 | extra |").text


def test_code_stays_code_across_a_split():
    pieces = split(render("```python\n" + "    call()\n" * 900 + "```"))
    assert len(pieces) == 3
    assert sum(piece.text.count("    call()") for piece in pieces) == 900
    for piece in pieces:
        assert piece.spans == [Span("pre", 0, len(piece.text), "python")]


BITS = ["word ", "😀", "**b** ",
        "*i* ", "`c` ", "[l](https://a.example) ", "\n", "\n\n", "> ", "- ", "```\n", "~~", "**",
        "# ", "| a | b |\n|-|-|\n", "|", "_", "1. ", "    ", "\\", "](", "!["]  # fmt: skip


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(BITS), st.sampled_from([1, 1, 1, 2, 130, 2100])), max_size=12))
def test_splitting_loses_no_text_and_keeps_every_limit(runs):
    styled = render("".join(bit * min(times, 5000 // len(bit)) for bit, times in runs))
    pieces = split(styled)
    rejoined = "".join(piece.text for piece in pieces)
    assert without_spaces(rejoined) == without_spaces(styled.text)
    for piece in pieces:
        assert piece.text.strip()
        check_text(piece.text, [entity.to_dict() for entity in entities(piece)])
