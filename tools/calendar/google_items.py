"""Events in Google's form: a series is its own item, and one for each occurrence that was changed or cancelled.

This crosses to the child process, so it loads neither icalendar nor sqlalchemy.
"""

from datetime import UTC, date, datetime

from memory.json_types import JsonObject

from .rows import Items

SERIES = ""  # The slot of the series itself, or of an event that does not repeat.
# These change with every write, or belong to the service account.
UNKEPT = ("kind", "etag", "updated", "created", "sequence", "htmlLink", "creator", "reminders")
PLACING = ("id", "recurringEventId", "originalStartTime")  # These say only which occurrence an item is.
# What Google has no field for goes in an event's private properties. Its reminders belong to whoever sets them.
WHO = "scrubjayWho"
ALERT = "scrubjayAlertSeconds"
CODE_PREFIX = "scrubcode"  # Begins the id of an event that holds a code for linking.


def kept_part(item: JsonObject) -> JsonObject:
    if is_cancelled(item):
        return {name: item[name] for name in ("id", "status", "recurringEventId", "originalStartTime") if name in item}
    return {name: value for name, value in item.items() if name not in UNKEPT}


def is_cancelled(item: JsonObject) -> bool:
    return item.get("status") == "cancelled"


def own_properties(item: JsonObject) -> JsonObject:
    properties: JsonObject = item.get("extendedProperties", {}).get("private", {})
    return properties


def moment_of(when: JsonObject) -> date:
    """A start or an end, as a date or as a time with an offset."""
    if when.get("date"):
        return date.fromisoformat(when["date"])
    return datetime.fromisoformat(when["dateTime"])


def when_of(moment: date) -> JsonObject:
    if not isinstance(moment, datetime):
        return {"date": moment.isoformat()}
    return {"dateTime": moment.isoformat(), "timeZone": getattr(moment.tzinfo, "key", "UTC")}


def slot_at(moment: date) -> str:
    """What names the occurrence that a series puts at this moment."""
    return (moment.astimezone(UTC) if isinstance(moment, datetime) else moment).isoformat()


def slot_of(item: JsonObject) -> str:
    return slot_at(moment_of(item["originalStartTime"])) if "originalStartTime" in item else SERIES


def by_slot(items: Items | None) -> dict[str, JsonObject]:
    return {slot_of(item): item for item in items or []}


def in_order(items: Items) -> Items:
    return sorted(items, key=lambda item: str(item["id"]))


def plain_instance(series: JsonObject, original_start: JsonObject) -> JsonObject:
    """An occurrence as its series alone gives it."""
    start = moment_of(original_start)
    end = start + (moment_of(series["end"]) - moment_of(series["start"]))
    zone = {"timeZone": series["start"]["timeZone"]} if "timeZone" in series["start"] else {}
    shared = {name: value for name, value in series.items() if name not in ("id", "recurrence")}
    return shared | {"originalStartTime": original_start, "start": when_of(start) | zone, "end": when_of(end) | zone}


def essence_of(items: Items) -> Items:
    """What an event's items say, without the traces that an Undo leaves, such as an exception that changes nothing."""
    series = by_slot(items).get(SERIES, {})
    essence = []
    for item in items:
        is_exception = bool(series.get("recurrence")) and item is not series
        if not is_exception or _content_of(item) != _content_of(plain_instance(series, item["originalStartTime"])):
            essence.append(_content_of(item) | {"id": item["id"]})
    return essence


def _content_of(item: JsonObject) -> JsonObject:
    content = {name: value for name, value in item.items() if name not in PLACING}
    for name in content.keys() & {"start", "end"}:
        content[name] = [slot_at(moment_of(item[name])), item[name].get("timeZone")]
    content["extendedProperties"] = {side: own for side, own in item.get("extendedProperties", {}).items() if own}
    return content
