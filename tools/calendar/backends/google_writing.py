"""Bringing an event at Google from one form to another, a field at a time, so that all its other fields stay."""

import hashlib
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from memory.json_types import JsonObject
from tools.calendar.google_items import (
    ALERT,
    SERIES,
    WHO,
    by_slot,
    in_order,
    is_cancelled,
    kept_part,
    moment_of,
    own_properties,
    plain_instance,
    slot_of,
)
from tools.calendar.rows import ServerEvent
from tools.kit.changes import CHANGED
from tools.kit.errors import ToolError

from .google_api import MISSING, GoogleApi
from .protocol import Refused

PLAIN_FIELDS = ("summary", "location", "description", "transparency")
TIMING_FIELDS = frozenset({"start", "end", "recurrence"})
COPIED_FIELDS = (*PLAIN_FIELDS, *TIMING_FIELDS, "colorId", "visibility", "extendedProperties")
SEARCH_MARGIN = timedelta(days=1)


async def write(api: GoogleApi, old: ServerEvent | None, new: ServerEvent | None) -> ServerEvent | None:
    """Write an event, and return it as Google then has it."""
    before = by_slot(old.items if old else None)
    after = by_slot(new.items if new else None)
    if not new:
        assert old
        await _delete(api, old, before)
        return None
    href = new.href
    written = {}
    if SERIES in after:
        written[SERIES] = await _write_series(api, before.get(SERIES), after[SERIES])
        href = written[SERIES]["id"]
    # Google drops or resets a series' exceptions when its times change.
    was_reset = SERIES in after and bool(_differences(before.get(SERIES, {}), after[SERIES]) & TIMING_FIELDS)
    for slot in sorted((before.keys() | after.keys()) - {SERIES}):
        item = await _write_occurrence(api, href, before, after, slot, was_reset)
        if item:
            written[slot] = item
    etag = written.get(SERIES, {}).get("etag")
    return ServerEvent(href, etag, "", in_order([kept_part(item) for item in written.values()]))


async def _delete(api: GoogleApi, old: ServerEvent, before: dict[str, JsonObject]) -> None:
    # An invitation to single occurrences comes without their series, and a declined series is not shown.
    shows_series = old.ical.count("\nRECURRENCE-ID") < old.ical.count("BEGIN:VEVENT")
    if shows_series:
        await api.delete(old.href, old.etag)
        return
    for item in (item for slot, item in before.items() if slot != SERIES):
        await _change(api, await api.get(item["id"]), item, {"status": "cancelled"})


async def _write_series(api: GoogleApi, before: JsonObject | None, after: JsonObject) -> JsonObject:
    if before and not _differences(before, after):
        return before
    if before:
        return await _change(api, await api.get(after["id"]), before, after)
    if "iCalUID" in after:  # Google has had it, so this is the Undo of its deletion.
        return await _restore(api, after)
    return await _insert(api, after["id"], after)


async def _insert(api: GoogleApi, event_id: str, event: JsonObject) -> JsonObject:
    inserted = await api.insert({name: event[name] for name in COPIED_FIELDS if name in event} | {"id": event_id})
    if is_cancelled(inserted):  # It was made before a kill, and has been deleted since.
        raise ToolError(CHANGED)
    return inserted


async def _restore(api: GoogleApi, event: JsonObject) -> JsonObject:
    """Bring a deleted event back, or where Google will not, make it again under a new id."""
    try:
        return await api.patch(event["id"], {"status": event.get("status", "confirmed")}, etag=None)
    except Refused as refusal:
        if refusal.status not in (HTTPStatus.FORBIDDEN, *MISSING):
            raise
    return await _insert(api, hashlib.sha256(event["id"].encode()).hexdigest()[:32], event)


async def _write_occurrence(
    api: GoogleApi, href: str, before: dict[str, JsonObject], after: dict[str, JsonObject], slot: str, was_reset: bool
) -> JsonObject | None:
    """Write one occurrence, and return its exception, if it has one now."""
    stored = before.get(slot)
    original_start = (stored or after[slot])["originalStartTime"]
    wanted = after.get(slot) or _plain(after, original_start)
    if stored and not _differences(stored, wanted) and (is_cancelled(stored) or not was_reset):
        return stored
    current = await api.get(stored["id"]) if stored else None
    if not current and slot in after:
        current = await _find_instance(api, href, original_start)
    if not was_reset:
        return await _change(api, current, stored or _plain(before, original_start), wanted)
    if not current:
        return None  # The series no longer has that occurrence.
    if slot not in after and not _differences(current, wanted):
        return None
    return await _change(api, current, current, wanted)


def _plain(items: dict[str, JsonObject], original_start: JsonObject) -> JsonObject:
    """An occurrence that has no exception. Without a series there is no such thing."""
    if not items.get(SERIES, {}).get("recurrence"):
        return {"status": "cancelled"}
    return plain_instance(items[SERIES], original_start)


async def _find_instance(api: GoogleApi, series: str, original_start: JsonObject) -> JsonObject | None:
    """Look an occurrence up by its time, since the ids of a split series' occurrences cannot be foretold."""
    slot = slot_of({"originalStartTime": original_start})
    near = datetime.fromisoformat(slot).replace(tzinfo=UTC)
    query: dict[str, str | int] = {
        "timeMin": (near - SEARCH_MARGIN).isoformat(),
        "timeMax": (near + SEARCH_MARGIN).isoformat(),
        "showDeleted": "true",
    }
    async for page in api.pages(query, series):
        found = by_slot(page.get("items", [])).get(slot)
        if found:
            return found
    return await _find_moved_instance(api, series, slot)


async def _find_moved_instance(api: GoogleApi, series: str, slot: str) -> JsonObject | None:
    """Try the usual id of an occurrence that is no longer near its slot, as when it was moved before a kill."""
    stamp = slot.replace("+00:00", "Z").replace("-", "").replace(":", "")
    found = await api.get(f"{series}_{stamp}")
    return found if found and not is_cancelled(found) else None


async def _change(api: GoogleApi, current: JsonObject | None, before: JsonObject, after: JsonObject) -> JsonObject:
    """Change the fields that differ between two forms of an item, unless someone else has changed it meanwhile."""
    if not current:
        raise ToolError(CHANGED)
    to_change = _differences(before, after) & _differences(current, after)
    if not to_change:
        return current
    # Their edit of another field counts too, since the times are patched together and Undo would take it back.
    if _differences(current, before) & _differences(current, after):
        raise ToolError(CHANGED)
    if is_cancelled(after):
        await api.delete(current["id"], current.get("etag"))
        return current | {"status": "cancelled"}
    return await api.patch(current["id"], _patch_for(after, to_change), current.get("etag"))


def _differences(one: JsonObject, other: JsonObject) -> set[str]:
    """The names of the fields, among those that the bot knows, in which two items differ."""
    if is_cancelled(one) and is_cancelled(other):
        return set()
    first = _comparable(one)
    second = _comparable(other)
    return {name for name in first if first[name] != second[name]}


def _comparable(item: JsonObject) -> dict[str, object]:
    fields: dict[str, object] = {name: item.get(name) or None for name in PLAIN_FIELDS}
    fields["transparency"] = item.get("transparency") == "transparent"
    fields["status"] = is_cancelled(item)
    fields["recurrence"] = item.get("recurrence") or None
    for name in ("start", "end"):
        when = item.get(name)
        series_zone = when.get("timeZone") if when and fields["recurrence"] else None
        fields[name] = (moment_of(when), series_zone) if when else None
    return fields | {name: own_properties(item).get(name) for name in (WHO, ALERT)}


def _patch_for(item: JsonObject, names: set[str]) -> JsonObject:
    """The request that gives these fields the item's values. Null removes a field."""
    patch = {name: item.get(name) for name in PLAIN_FIELDS if name in names}
    if "status" in names:
        patch["status"] = item.get("status", "confirmed")
    if "recurrence" in names:
        patch["recurrence"] = item.get("recurrence", [])
    if names & TIMING_FIELDS:
        for name in ("start", "end"):
            patch[name] = {"date": None, "dateTime": None, "timeZone": None} | item[name]
    own = {name: own_properties(item).get(name) for name in (WHO, ALERT) if name in names}
    if own:
        patch["extendedProperties"] = {"private": own}
    return patch
