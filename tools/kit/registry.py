"""What subjects and plugins have registered: commands, buttons, jobs, checks, and whatever a subject defines itself."""

import inspect
from collections.abc import Iterable
from typing import Any, TypeVar


class Registered:
    """Something that is found by looking through a module: a value there, or what a decorator put on a function."""

    name: str


Entry = TypeVar("Entry", bound=Registered)
Function = TypeVar("Function")


class Registry:
    def __init__(self, entries: Iterable[Registered] = ()) -> None:
        self._entries: list[Registered] = []
        self._by_kind: dict[type, dict[str, Any]] = {}
        for entry in entries:
            if not self.add(entry):
                raise ValueError(f"{entry.name} is registered twice")

    def add(self, entry: Registered) -> bool:
        """Add an entry. False if another of its kind has its name."""
        namesake = self.of(_kind_of(entry)).get(entry.name)
        if namesake:
            return namesake is entry
        self._entries.append(entry)
        self._by_kind.clear()
        return True

    def of(self, kind: type[Entry]) -> dict[str, Entry]:
        """The entries of one kind, by name."""
        if kind not in self._by_kind:
            self._by_kind[kind] = {entry.name: entry for entry in self._entries if isinstance(entry, kind)}
        return self._by_kind[kind]


def attach(function: Function, *entries: Registered) -> Function:
    """Put entries on a function, for `entries_in` to find."""
    vars(function)["registered"] = [*_attached_to(function), *entries]
    return function


def entries_in(source: object) -> list[Registered]:
    """The entries of a module or of one function."""
    members = vars(source).values() if inspect.ismodule(source) else [source]
    entries = []
    for member in members:
        if isinstance(member, Registered):
            entries.append(member)
        elif inspect.isfunction(member):
            entries += _attached_to(member)
    return entries


def _attached_to(function: object) -> list[Registered]:
    return list(vars(function).get("registered", []))


def _kind_of(entry: Registered) -> type[Registered]:
    """The class directly below Registered, since each subject has its own subclass of StoredData."""
    return next(each for each in type(entry).__mro__ if Registered in each.__bases__)
