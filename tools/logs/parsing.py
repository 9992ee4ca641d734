"""Reading a log's name, and what follows /log."""

import re
from collections.abc import Collection
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_

MONEY = frozenset(
    [
        "€",
        "$",
        "£",
        "₽",
        "¥",
        "₹",
        "eur",
        "usd",
        "gbp",
        "chf",
        "rub",
        "cad",
        "aud",
        "euro",
        "euros",
        "dollar",
        "dollars",
        "руб",
    ]
)
# What adds up over a month, and what is a level that is measured again and again.
AMOUNT_UNITS = MONEY | frozenset(
    ["km", "mi", "miles", "min", "minutes", "h", "hours", "kcal", "l", "ml", "steps", "pages", "км", "мин", "ч"]
)
LEVEL_UNITS = frozenset(
    ["kg", "lb", "lbs", "st", "cm", "%", "°", "°c", "°f", "bpm", "mmhg", "mmol/l", "mg/dl", "кг", "см"]
)
UNITS = AMOUNT_UNITS | LEVEL_UNITS | frozenset(["g", "m", "kwh"])
SIGNS = "€$£₽¥₹"
VALUE = re.compile(
    rf"(?:^|(?<=[\s:]))(?P<minus>[-−+])?(?P<sign>[{SIGNS}])?(?P<figure>\d+(?:[.,'’]\d+)*|[.,]\d+)"
    r"(?P<unit>[^\s\d.,:;/-][^\s\d,;]*)?(?=[,;]?(?:\s|$))"
)
MOST_WORDS_IN_A_NAME = 4


class LogCommand(NamedTuple):
    name: str
    value: float | None = None
    unit: str = ""
    note: str = ""

    @property
    def adds(self) -> bool:
        return self.value is not None or bool(self.note)


def standard_name(text: str) -> str:
    """The name under which a log is kept, so that "My expenses log" and "expenses" are one log."""
    name = " ".join(text.lower().replace("_", " ").split()).strip(" :")
    return re.sub(r"^(my|the|our) | log$", "", name)


def parse_command(text: str, existing_names: Collection[str]) -> LogCommand:
    """Read "NAME VALUE NOTE", "NAME NOTE VALUE" for a log that exists, "NAME: NOTE" or "NAME"."""
    name, rest = split_off_name(text, existing_names)
    values = [match for match in VALUE.finditer(rest) if (match["unit"] or "€").casefold() in UNITS]
    if not values:
        return LogCommand(name, note=rest)
    first, *others = values
    if others and first.start():
        raise ToolError(N_("I cannot tell which figure is the value. Put it first: /log expenses 3,50 coffee"))
    unit = first["sign"] or first["unit"] or ""
    after = rest[first.end() :].lstrip(" ,;")
    next_word, _space, beyond = after.partition(" ")
    if not unit and next_word.casefold().rstrip(",") in UNITS:
        unit = next_word.rstrip(",")
        after = beyond
    value = read_figure(first["figure"])
    if first["minus"] in ("-", "−"):
        value = -value
    return LogCommand(name, value, unit, f"{rest[: first.start()].strip()} {after}".strip())


def read_figure(figure: str) -> float:
    """Read a number with either decimal mark, and any marks for thousands."""
    figure = re.sub("['’]", "", figure)
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", figure):
        whole = re.sub("[.,]", "", figure)
        decimal = figure.rstrip("0").rstrip(".,") if figure.endswith("0") else f"{figure}0"
        problem = N_("“{figure}” can be read in two ways. Write {whole} or {decimal}.")
        raise ToolError(problem, figure=figure, whole=whole, decimal=decimal)
    if re.fullmatch(r"\d*[.,]?\d+", figure):
        return float(figure.replace(",", "."))
    grouped = re.fullmatch(
        r"(?P<whole>\d{1,3}(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*)(?:(?!(?P=mark))[.,](?P<part>\d+))?", figure
    )
    if not grouped:
        raise ToolError(N_("I cannot read “{figure}” as a number."), figure=figure)
    return float(f"{re.sub('[.,]', '', grouped['whole'])}.{grouped['part'] or 0}")


def split_off_name(text: str, existing_names: Collection[str]) -> tuple[str, str]:
    """The name of a log that exists, or else all before the first colon or figure, and the rest."""
    word_ends = [word.end() for word in re.finditer(r"[^\s:]+", text)][:MOST_WORDS_IN_A_NAME]
    for end in reversed(word_ends):
        if standard_name(text[:end]) in existing_names:
            return standard_name(text[:end]), text[end:].strip(" :\n")
    name_ends = re.search(rf":|\s(?=[-−+{SIGNS}.,]*\d)", text)
    if not name_ends:
        return standard_name(text), ""
    return standard_name(text[: name_ends.start()]), text[name_ends.end() :].strip()
