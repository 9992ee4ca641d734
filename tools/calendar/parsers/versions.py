"""Telling which of two versions of an invitation is the later one."""

from icalendar import Component

from .vevents import text_of

SENT = "X-SCRUBJAY-SENT"  # An invitation's DTSTAMP. In any other file that is only the time of the download.
RECEIVED = "X-SCRUBJAY-RECEIVED"  # The SEQUENCE that an event had before it was edited here.


def note_edit(event: Component, sequence: int) -> None:
    """Give an event a new SEQUENCE. Its sender knows nothing of that, so the sender's own count is kept too."""
    if RECEIVED not in event:
        event[RECEIVED] = str(event.get("SEQUENCE", 0))
    event["SEQUENCE"] = sequence


def received_sequence(event: Component) -> int:
    received = text_of(event, RECEIVED)
    return int(received if received.isdecimal() else event.get("SEQUENCE", 0))


def is_older(arriving: Component, stored: Component) -> bool:
    """Whether a VEVENT was written before the stored one: by their SEQUENCE, and then by when they were sent."""
    sequence = arriving.get("SEQUENCE", 0)
    if sequence != received_sequence(stored):
        return bool(sequence < received_sequence(stored))
    sent = text_of(arriving, SENT)
    return bool(sent) and sent < text_of(stored, SENT)
