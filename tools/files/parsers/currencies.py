"""Telling a currency's sign or code from any other word."""

import unicodedata
from functools import cache

CODES_SINCE = (2005,)
# Those whose own sign for their money is made of letters. Loading every locale would take seconds.
LOCALES = ("bg", "cs", "hu", "id", "ms", "pl", "sv", "sw", "ur")
NOT_IN_BABEL = {"руб", "р", "RUR", "грн", "KSh"}  # Spellings that banks use too.


def is_currency(text: str) -> bool:
    """Whether this is a sign such as ₦, R$ or zł, or a code such as NGN."""
    letters = [character for character in text if unicodedata.category(character) != "Sc"]
    if len(letters) == len(text) - 1:
        return all(map(str.isupper, letters))
    return text.removesuffix(".") in _words_for_money()


@cache
def _words_for_money() -> set[str]:
    from babel import localedata
    from babel.core import get_global

    words = set(NOT_IN_BABEL)
    for currencies in get_global("territory_currencies").values():
        words |= {code for code, _start, end, is_tender in currencies if is_tender and (not end or end > CODES_SINCE)}
    for locale in LOCALES:
        signs = localedata.load(locale, merge_inherited=False)["currency_symbols"]
        words |= {sign.removesuffix(".") for code, sign in signs.items() if sign != code and len(sign) > 1}
    return words
