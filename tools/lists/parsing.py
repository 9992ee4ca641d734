"""Reading a list's name, and the items to add, from what someone wrote."""

import re
from collections.abc import Collection
from typing import NamedTuple

from .names import SHOPPING, TO_DO, standard_name

MOST_WORDS_IN_A_NAME = 6
# The colon of "5:30" or "https://" ends no name, and the comma of "1,5 l" ends no item.
NAME_THEN_ITEMS = re.compile(r"(?P<name>[^:\n]+?)(?::(?!\d|//)|\n)(?P<items>.*)", re.S)
ITEM_SEPARATOR = re.compile(r",(?!\d)|\n")
ADD_ITEMS_TO_NAME = re.compile(r"add (?P<items>.+) to (?P<name>.+)", re.I)


class ListCommand(NamedTuple):
    name: str
    items: list[str]  # To add. With none, the list is only shown.


def parse_command(text: str, existing_names: Collection[str]) -> ListCommand:
    """Read what follows /list: "NAME: ITEMS", "add ITEMS to NAME", "NAME ITEMS", "add ITEMS" or "NAME"."""
    known = {*existing_names, SHOPPING, TO_DO}  # Those two are recognised even before they exist.
    match = NAME_THEN_ITEMS.fullmatch(text)
    if match:
        return _command(standard_name(match["name"]), match["items"].strip())
    match = ADD_ITEMS_TO_NAME.fullmatch(text)
    if match and standard_name(match["name"]) in known:
        return _command(standard_name(match["name"]), match["items"])
    words = re.sub(r"^add ", "", text, flags=re.I).split()
    for count in range(min(len(words), MOST_WORDS_IN_A_NAME), 0, -1):
        name = standard_name(" ".join(words[:count]))
        if name in known:
            return _command(name, " ".join(words[count:]).removeprefix("add "))
    if text.lower().startswith("add "):
        return _command(SHOPPING, " ".join(words))
    return ListCommand(standard_name(text), [])


def _command(name: str, items: str) -> ListCommand:
    if not items:
        return ListCommand(name, [])
    return ListCommand(name, ITEM_SEPARATOR.split(items))
