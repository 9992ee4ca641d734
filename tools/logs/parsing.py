"""Reading a log's name, and what follows /log."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .figures import Figure, find_figures, value_of
from .units import MONEY_NAMES, SIGNS, is_money

MOST_WORDS_IN_A_NAME = 4
YESTERDAY_WORD = r"(?:yesterday|gestern|ayer|вчера)"
# "hier" is also German for "here", so it counts only for those who use the bot in French.
YESTERDAY = {"fr": r"(?:yesterday|hier)"}


class LogCommand(NamedTuple):
    name: str
    value: float | None = None
    unit: str = ""
    note: str = ""
    is_yesterday: bool = False

    @property
    def adds(self) -> bool:
        return self.value is not None or bool(self.note)


def standard_name(text: str, existing_names: Collection[str]) -> str:
    """The name under which a log is kept, so that "My expenses log", "expense" and "expenses" are one log."""
    name = " ".join(text.lower().replace("_", " ").split()).strip(" :")
    name = re.sub(r"^(my|the|our) | log$", "", name)
    forms = (name, f"{name}s", name.removesuffix("s"))
    return next((form for form in forms if form in existing_names), name)


def parse_command(text: str, existing_names: Collection[str], language: str) -> LogCommand:
    """Read "NAME VALUE NOTE", "NAME NOTE VALUE" for a log that exists, "NAME: NOTE" or "NAME"."""
    name, rest = split_off_name(text, existing_names)
    yesterday = YESTERDAY.get(language, YESTERDAY_WORD)
    rest, days_named = re.subn(rf"^{yesterday}[,:]?\s+|,?\s+{yesterday}\.?$", "", rest, count=1, flags=re.I)
    figures = find_figures(rest)
    if not figures:
        return LogCommand(name, note=rest, is_yesterday=bool(days_named))
    figure = _figure_meant(name, figures)
    value = value_of(figure, has_cents=bool(MONEY_NAMES.search(name)))
    note = f"{rest[: figure.start].strip()} {rest[figure.end :].strip()}".strip(" ,;:")
    return LogCommand(name, value, figure.unit, note, bool(days_named))


def split_off_name(text: str, existing_names: Collection[str]) -> tuple[str, str]:
    """The name of a log that exists, or else all before the first colon or figure, and the rest."""
    word_ends = [word.end() for word in re.finditer(r"[^\s:]+", text)][:MOST_WORDS_IN_A_NAME]
    for end in reversed(word_ends):
        name = standard_name(text[:end], existing_names)
        if name in existing_names:
            return name, text[end:].strip(" :\n")
    name_ends = re.search(rf":|(?:^|\s)(?=[-−+{SIGNS}.,]*\d|[{SIGNS}] \d)", text)
    if not name_ends:
        return standard_name(text, existing_names), ""
    return standard_name(text[: name_ends.start()], existing_names), text[name_ends.end() :].strip()


def _figure_meant(log: str, figures: Sequence[Figure]) -> Figure:
    """The only figure, the only price, or else the one that comes first in the text."""
    first, *others = figures
    prices = [figure for figure in figures if figure.unit and is_money(log, figure.unit)]
    if not others or (first.unit and not first.start):
        return first
    if len(prices) == 1:
        return prices[0]
    # As in "2 coffees 7,00".
    may_be_a_count = first.digits.isdecimal() and any(re.search(r"[.,]\d\d$", other.digits) for other in others)
    if first.start or (may_be_a_count and is_money(log, "")):
        raise ToolError(N_("I cannot tell which figure is the value. Put it first: /log expenses 3,50 coffee"))
    return first
