"""SHIM"""

from .dav import check_caldav
from .events import create_calendar_event, delete_calendar_event, update_calendar_event
from .queries import find_free_time, list_calendar_events

__all__ = [
    "check_caldav",
    "create_calendar_event",
    "delete_calendar_event",
    "find_free_time",
    "list_calendar_events",
    "update_calendar_event",
]
