"""Telling whether a message holds a password, before it is stored."""

import difflib
import re

COMMAND = re.compile(r"/(?P<name>\w+)\s+(?P<argument>.*)", re.DOTALL)
# In other text, only what has the very shape of a login: a known kind, then an address or a user name with an @.
LOGIN = re.compile(
    r"(?:^|/)connect(?:@\w+)?\s+(?P<argument>(?:caldav|mail)\s+"
    r"(?:\S+[.:]\w\S*\s+\S+|(?:gmail|icloud|fastmail)\s+\S+@\S+)\s+\S.*)",
    re.IGNORECASE,
)


def login_in(message: str) -> str:
    """The argument for /connect, if a message holds a password. The command may be misspelt, or lack its slash."""
    command = COMMAND.fullmatch(message)
    if command and _is_meant_as_connect(command["name"]) and _may_hold_password(command["argument"]):
        return command["argument"]
    login = LOGIN.search(message)
    return login["argument"] if login else ""


def _is_meant_as_connect(name: str) -> bool:
    return bool(difflib.get_close_matches(name.lower(), ["connect"], cutoff=0.8))


def _may_hold_password(argument: str) -> bool:
    words = argument.split()
    has_user_name = any("@" in word for word in words[:-1])
    has_password_in_address = bool(re.search(r"://[^/\s]*:[^/\s]*@", argument))
    return len(words) > 2 or has_user_name or has_password_in_address
