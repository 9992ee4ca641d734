"""Whether the words of a call are the user's own, or may have come from a text that the model was shown."""

import re

from memory.words import terms, words

ADDRESS = re.compile(r"\S+@\S+|@\w+|\w+://\S+|[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}\S*")
# The German article is no stop word, since it is an English verb.
CAPITALISED = re.compile(r"\b(?!Die\b)[^\W\d_]\w*")
NEGATION = re.compile(r"\b(?:not|no|never|\w+n['’]t|dont|nicht|kein\w*|nie|nunca|pas|jamais|не|нет|никогда)\b", re.I)
# What a model calls the user where they said "I".
FOR_THE_USER = "user users Nutzer Nutzerin Benutzer usuario usuaria utilisateur utilisatrice пользователь"
# Longer words than this, beside what was typed, are not looked at: most of them cannot have been.
LENGTH_FACTOR = 5
SPARE_CHARACTERS = 200


def are_own_words(text: str, typed: str, user_name: str) -> bool:
    """Whether most of a text's words, and every figure, name, address and negation among them, were typed."""
    if len(text) > LENGTH_FACTOR * len(typed) + SPARE_CHARACTERS:
        return False
    said = set(terms(typed))
    granted = set(terms(f"{FOR_THE_USER} {user_name}"))
    written = [term for term in terms(text) if term not in granted]
    if 2 * sum(term in said for term in written) <= len(written):
        return False
    if NEGATION.search(text) and not NEGATION.search(typed):
        return False
    return (
        _figures(text) <= _figures(typed) and _addresses(text) <= _addresses(typed) and _names(text) <= said | granted
    )


def has_words(text: str) -> bool:
    return bool(re.search(r"\w", text))


def mentions(typed: str, text: str) -> bool:
    """Whether what was typed has one of a text's words, other than a figure."""
    return any(not term.isdigit() for term in set(terms(text)).intersection(terms(typed)))


def _figures(text: str) -> set[str]:
    return {digits for word in words(text) for digits in re.findall(r"\d+", word)}


def _addresses(text: str) -> set[str]:
    """Links, mail addresses and usernames, without what the model may add or a sentence may end in."""
    found = ADDRESS.findall(text.casefold())
    return {re.sub(r"^\w+://", "", address).strip("/.,;:!?\"'()<>") for address in found}


def _names(text: str) -> set[str]:
    """The terms of the words that begin with a capital. One at the start of a sentence may be a name too."""
    capitalised = [word for word in CAPITALISED.findall(text) if word[0].isupper()]
    return set(terms(" ".join(capitalised)))
