"""The units that logs know, and whether a log's values add up."""

import re
from enum import Enum, auto
from zoneinfo import ZoneInfo

from tools.kit.currency import local_currency

SIGNS = "€$£₽¥₹"
# A unit is stored in one spelling, so that a month has one total. The first word of each line is that spelling.
MONEY_SPELLINGS = (
    "€ eur euro euros евро",
    "$ usd dollar dollars dólar dólares доллар доллара долларов",
    "£ gbp quid",
    "₽ rub р руб рубль рубля рублей",
    "¥ jpy yen",
    "₹ inr rupees",
    "zł pln",
    "CHF",
    "CAD",
    "AUD",
    "MXN",
    "kr",
)
AMOUNT_SPELLINGS = (
    "km",
    "км",
    "mi mile miles",
    "min mins minute minutes minuten minutos",
    "мин минут минуты",
    "h hr hrs hour hours std stunde stunden hora horas heure heures",
    "ч час часа часов",
    "kcal",
    "ккал",
    "l",
    "л",
    "ml",
    "мл",
    "steps",
    "pages",
)
LEVEL_SPELLINGS = (
    "kg kilo kilos",
    "кг",
    "lb lbs",
    "st",
    "cm",
    "см",
    "%",
    "°",
    "°C",
    "°F",
    "bpm",
    "mmHg",
    "mmol/l",
    "mg/dl",
)
OTHER_SPELLINGS = ("g", "г", "mg", "мг", "m", "kWh", "m³ m3")
MONEY_NAMES = re.compile(r"expense|spend|\bcosts?\b|income|budget|ausgabe|kosten|gasto|d[ée]pense|расход|\bтрат|доход")
LEVEL_NAMES = re.compile(
    r"weight|height|\btemp(?!s)|fever|pressure|pulse|sugar|\bmeter|gewicht|fieber|zähler|"
    r"\bpeso\b|fiebre|poids|fièvre|\bвес\b|\bрост\b|давлен|температ"
)


def _by_spelling(lines: tuple[str, ...]) -> dict[str, str]:
    return {spelling.casefold(): line.split()[0] for line in lines for spelling in line.split()}


MONEY = _by_spelling(MONEY_SPELLINGS)
AMOUNT_UNITS = _by_spelling(AMOUNT_SPELLINGS)
LEVEL_UNITS = _by_spelling(LEVEL_SPELLINGS)
UNITS = MONEY | AMOUNT_UNITS | LEVEL_UNITS | _by_spelling(OTHER_SPELLINGS)


class Measure(Enum):
    AMOUNT = auto()  # It adds up.
    LEVEL = auto()  # Only its course matters.
    UNKNOWN = auto()


def known_unit(word: str) -> str:
    """The stored spelling of a unit. Empty if the word is no unit."""
    return UNITS.get(word.casefold().rstrip(".,"), "")


def standard_unit(unit: str) -> str:
    return known_unit(unit.strip()) or unit.strip()


def is_money(log: str, unit: str) -> bool:
    if unit:
        return unit.casefold() in MONEY
    return bool(MONEY_NAMES.search(log))


def measure_of(log: str, unit: str) -> Measure:
    if MONEY_NAMES.search(log) or is_money(log, unit):
        return Measure.AMOUNT
    if LEVEL_NAMES.search(log) or unit.casefold() in LEVEL_UNITS:
        return Measure.LEVEL
    return Measure.AMOUNT if unit.casefold() in AMOUNT_UNITS else Measure.UNKNOWN


def implied_unit(units: set[str], zone: ZoneInfo | None) -> str:
    """Which of a log's units its values without one are counted in: the local currency, or its only other measure."""
    currency = standard_unit(local_currency(zone) or "")
    if currency and currency in units:
        return currency
    named = units - {""}
    if len(named) == 1 and not named & set(MONEY.values()):
        return named.pop()
    return ""
