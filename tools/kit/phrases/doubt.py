"""Giving up on a phrase that may mean more than one thing."""


class Doubt(Exception):
    """The phrase may mean more than one thing."""


def doubt_if(condition: object) -> None:
    if condition:
        raise Doubt
