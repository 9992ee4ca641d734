"""Setting, comparing and restoring the title, place and notes of VEVENTs."""

from icalendar import Component

from tools.calendar.rows import ParsedEvent
from tools.kit.rewording import Rewording, reversed_text

from .outlining import build_event
from .vevents import TEXT_LINES, exception_key, master_of, parse, text_of


def set_text(event: Component, field: str, text: str | None) -> None:
    """Set the title, the place, the notes or whose it is. With no text, its line goes."""
    line = TEXT_LINES[field]
    event.pop(line, None)
    if text:
        event.add(line, text)


def compare_texts(old: str, new: str, user: int) -> list[Rewording]:
    """How the title, place and notes of each VEVENT differ. A new exception is compared with its series."""
    before = _texts_by_key(parse(old))
    series_before = next(iter(before.values()))
    rewordings = []
    for key, texts in _texts_by_key(parse(new)).items():
        earlier = before.get(key, series_before)
        rewordings += [Rewording(user, field, earlier[field], text) for field, text in texts.items()]
    return rewordings


def restore_texts(ical: str, rewordings: list[Rewording]) -> ParsedEvent:
    """Reverse these rewordings in every VEVENT."""
    events = parse(ical)
    for event in events:
        for field, text in _texts_of(event).items():
            set_text(event, field, reversed_text(rewordings, field, text))
    return build_event(events)


def _texts_by_key(events: list[Component]) -> dict[str, dict[str, str]]:
    """The texts of each VEVENT by its key, with those of the series itself first."""
    master = master_of(events)
    return {exception_key(event, master): _texts_of(event) for event in (master, *events)}


def _texts_of(event: Component) -> dict[str, str]:
    return {field: text_of(event, line) for field, line in TEXT_LINES.items()}
