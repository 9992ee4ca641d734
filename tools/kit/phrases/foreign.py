"""Signs that a phrase is in another language, whose words for the day the grammar would take for the task."""

import re
from collections.abc import Collection
from functools import cache

from babel import Locale, UnknownLocaleError

from .patterns import Piece

# What no other language has in a time. "am", "mon", "mar", "min" and "h" are not among them.
ENGLISH = (
    r"\b(?:at|every\w*|each|\w+ly|tonight|\w+days?|tues?|wed|thur?s?|fri|sat|sun|this|noon|midnight|hours?|minutes)\b"
    r"|\d(?: ?pm|am)\b|^in |^\+?\d+m$"
)
ENGLISH_DAYS = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
# Short for a day in English, German, Spanish or French.
SHORT_DAY = r"mo|tu|th|fr|sa|su|di|mi|lun|mar|mi[eé]|jue|vie|s[aá]b|mer|jeu|ven"
SHORT_DAY_AT_EITHER_END = rf"^(?:{SHORT_DAY})\b(?![-'’])|\b(?:{SHORT_DAY}|we|do|so)\.?$"
FOREIGN_REPEAT = (
    r"\b(?:(?:w[öo]chent|monat|j[äa]hr|st[üu]nd)lich|diari[ao]\w*|semanal\w*|mensu[ae]l\w*|anual\w*|annuel\w*"
    r"|quotidien\w*|hebdo\w*|еже\w+)\b"
)


def may_be_foreign(task: str, pieces: list[Piece], languages: Collection[str]) -> bool:
    """Whether a phrase may be in another language.

    `pieces` are what was read as the time, and `languages` those that the writer may have used.
    """
    time = " ".join(piece.text for piece in pieces).casefold()
    task = task.casefold()
    slots = {piece.slot for piece in pieces}
    names_no_day = slots <= {"clock", "daypart"}
    is_english = bool(re.search(ENGLISH, time))
    other_languages = set(languages) - {"en", ""}
    if not other_languages:
        return names_no_day and not is_english and bool(re.search(SHORT_DAY_AT_EITHER_END, task))
    day_names = {name for language in other_languages for name in _day_names(language)}
    time_has_foreign_day = _words(time) & (day_names - ENGLISH_DAYS)
    if time_has_foreign_day or re.search(FOREIGN_REPEAT, task):
        return True
    if names_no_day:  # "6pm" is written in many languages, and the day may be in the task.
        task_may_name_day = bool(_words(task) & day_names) or any(map(str.isdigit, task))
        return task_may_name_day or not time.startswith("at ")
    return not (is_english or "date" in slots)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


@cache
def _day_names(language: str) -> set[str]:
    """The long and short names of the days of the week, or none for an unknown language."""
    try:
        forms = Locale.parse(language).days["format"]
    except (UnknownLocaleError, ValueError):
        return set()
    names = [*forms["wide"].values(), *forms["abbreviated"].values(), *forms["short"].values()]
    return {name.casefold().rstrip(".") for name in names}
