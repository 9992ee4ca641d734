"""How tickers are spelled."""

import re

TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.=-]{0,14}")
# Berkshire's class B is BRK-B at Yahoo and BRK.B at Finnhub. Other endings name an exchange, as in OCDO.L.
SHARE_CLASS = re.compile(r"([A-Z]{1,5})[./-]([ABC])")


def bare_symbol(symbol: str) -> str:
    """A symbol without the spaces and the dollar sign that people type around it."""
    return symbol.strip().lstrip("$")


def yahoo_spelling(symbol: str) -> str:
    return _respelled(symbol, "-")


def finnhub_spelling(symbol: str) -> str:
    return _respelled(symbol, ".")


def _respelled(symbol: str, separator: str) -> str:
    """A share class's ticker with this separator. Anything else stays as it is."""
    share_class = SHARE_CLASS.fullmatch(symbol.upper())
    return separator.join(share_class.groups()) if share_class else symbol
