import pytest

from tools.kit.errors import ToolError
from tools.logs.parsing import LogCommand, parse_command

EXISTING = {"expenses", "weight", "mood", "blood pressure"}


@pytest.mark.parametrize(
    ("text", "value", "unit", "note"),
    [
        ("3,50 coffee", 3.5, "", "coffee"),
        ("coffee 3.50", 3.5, "", "coffee"),
        ("coffee, 3.50.", 3.5, "", "coffee"),
        ("€3.50", 3.5, "€", ""),
        ("€ 3.50 tea", 3.5, "€", "tea"),
        ("3,50€ tea", 3.5, "€", "tea"),
        ("3€50 café", 3.5, "€", "café"),
        ("3'50 café", 3.5, "", "café"),
        ("12,- Brot", 12, "", "Brot"),
        ("12 Euros pain", 12, "€", "pain"),
        ("1.234,50 Miete", 1234.5, "", "Miete"),
        ("1,234.50 rent", 1234.5, "", "rent"),
        ("1'234.50 CHF", 1234.5, "CHF", ""),
        ("1\u202f234,50 loyer", 1234.5, "", "loyer"),
        ("1,200 sofa", 1200, "", "sofa"),
        ("1 500 руб. продукты", 1500, "₽", "продукты"),
        ("300р такси", 300, "₽", "такси"),
        ("-5 refund", -5, "", "refund"),
        ("−$5", -5, "$", ""),
        ("$-5", -5, "$", ""),
        (".5", 0.5, "", ""),
        ("2 coffees €7", 7, "€", "2 coffees"),
        ("bus 42 2,80€", 2.8, "€", "bus 42"),
        ("12 lunch for 2", 12, "", "lunch for 2"),
        ("taxi at 7:30 18", 18, "", "taxi at 7:30"),
        ("3+4", None, "", "3+4"),
    ],
)
def test_amounts_are_read_as_people_type_them(text, value, unit, note):
    assert parse_command(f"expenses {text}", EXISTING, "en") == LogCommand("expenses", value, unit, note)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("weight 72.4kg", LogCommand("weight", 72.4, "kg")),
        ("Вес 72,4кг", LogCommand("вес", 72.4, "кг")),
        ("fever 38,5°c Mia", LogCommand("fever", 38.5, "°C", "Mia")),
        ("sleep 7h30", LogCommand("sleep", 7.5, "h")),
        ("sleep 7:30", LogCommand("sleep", note="7:30")),
        ("blood pressure 120/80", LogCommand("blood pressure", note="120/80")),
        ("my Expense log 4", LogCommand("expenses", 4)),
        ("car costs € 40", LogCommand("car costs", 40, "€")),
        ("mood good", LogCommand("mood", note="good")),
        ("dreams: flying", LogCommand("dreams", note="flying")),
        ("expenses", LogCommand("expenses")),
        ("3.50 coffee", LogCommand("", 3.5, "", "coffee")),
        ("expenses 3 tea yesterday", LogCommand("expenses", 3, "", "tea", is_yesterday=True)),
        ("expenses gestern 3 Tee", LogCommand("expenses", 3, "", "Tee", is_yesterday=True)),
    ],
)
def test_a_name_is_told_from_what_follows_it(text, read):
    assert parse_command(text, EXISTING, "en") == read


@pytest.mark.parametrize(("language", "is_yesterday"), [("fr", True), ("de", False)])
def test_hier_is_yesterday_only_in_french(language, is_yesterday):
    assert parse_command("expenses 3 hier", EXISTING, language).is_yesterday == is_yesterday


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("weight 72,125", "two ways"),
        ("expenses 1.2.3", "cannot read"),
        ("expenses lunch 12 at pier 39", "which figure"),
        ("expenses 2 coffees 7,00", "which figure"),
    ],
)
def test_a_value_in_doubt_is_not_guessed(text, problem):
    with pytest.raises(ToolError, match=problem):
        parse_command(text, EXISTING, "en")
