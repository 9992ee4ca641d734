"""Google Calendar as a service account sees it: tokens, paging, sync tokens, etags, and the exceptions of series."""

import json
import re
import secrets
import threading
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import count
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from dateutil.rrule import rrulestr
from google.auth import jwt

from .server import Status

ADDRESS = "bot@project.iam.gserviceaccount.com"
ZONE = "Europe/Berlin"
WRITABLE = {"id", "status", "summary", "location", "description", "start", "end", "recurrence", "transparency"}
WRITABLE |= {"extendedProperties", "colorId", "visibility"}
OF_CANCELLED = ("id", "etag", "status", "recurringEventId", "originalStartTime")
LAST_START = datetime(2033, 1, 1, tzinfo=UTC)


def refusal(status, reason):
    return Status(status, {"error": {"code": status, "errors": [{"reason": reason}]}})


def timed(start, hours=1):
    """The start and end of an event, from a local time such as "2031-03-04T10:00"."""
    first = datetime.fromisoformat(start).replace(tzinfo=ZoneInfo(ZONE))
    return {"start": _when(first), "end": _when(first + timedelta(hours=hours))}


@cache
def _private_key():
    return rsa.generate_private_key(65537, 2048)


def _when(moment):
    if isinstance(moment, datetime):
        return {"dateTime": moment.astimezone(ZoneInfo(ZONE)).isoformat(), "timeZone": ZONE}
    return {"date": moment.isoformat()}


def _moment(when):
    return date.fromisoformat(when["date"]) if "date" in when else datetime.fromisoformat(when["dateTime"])


def _patched(old, new):
    result = dict(old)
    for name, value in new.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict):
            result[name] = _patched(old.get(name, {}), value)
        else:
            result[name] = value
    return result


def _instances(series):
    """A series' occurrences by id, as its rule and its EXDATEs give them."""
    if not series.get("recurrence") or series["status"] == "cancelled":
        return {}
    start = _moment(series["start"])
    length = _moment(series["end"]) - start
    is_timed = isinstance(start, datetime)
    first = start.astimezone(ZoneInfo(ZONE)) if is_timed else datetime.fromisoformat(start.isoformat())
    lines = [re.sub(r";VALUE=DATE\b", "", line) for line in series["recurrence"]]
    rule = rrulestr("\n".join(lines), dtstart=first, forceset=True, tzids=ZoneInfo)
    found = {}
    for moment in rule.between(first, LAST_START.replace(tzinfo=first.tzinfo), inc=True):
        stamp = f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}" if is_timed else f"{moment:%Y%m%d}"
        slot = moment if is_timed else moment.date()
        own = {"id": f"{series['id']}_{stamp}", "recurringEventId": series["id"], "recurrence": None}
        times = {"originalStartTime": _when(slot), "start": _when(slot), "end": _when(slot + length)}
        found[own["id"]] = _patched(series, own | times)
    return found


class GoogleCalendar:
    def __init__(self, server):
        self.roles = {"primary": "owner"}  # By calendar.
        self.page_size = 3
        self.restores_deleted = True
        self.interfere = lambda request: None  # May raise a refusal.
        self.afterwards = lambda request: None  # Called once a request has had its effect.
        self.access_tokens = set()
        self.sync_tokens = {}
        self.requests = []
        self._url = server.url
        self._events = defaultdict(dict)
        self._listings = {}
        self._versions = count(1)
        self._lock = threading.RLock()
        server.routes["/token"] = self._token
        server.routes["/calendar/v3/calendars/([^/]+)/events(?:/([^/]+))?(/instances)?"] = self._call

    @property
    def key(self):
        form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        pem = _private_key().private_bytes(*form).decode()
        return json.dumps({"client_email": ADDRESS, "private_key": pem, "token_uri": f"{self._url}/token"})

    def add(self, calendar, **fields):
        """Add an event as a person does, with no checks. Returns its id."""
        event_id = fields.get("id") or secrets.token_hex(8)
        defaults = {"id": event_id, "status": "confirmed", "iCalUID": f"{event_id}@google.com"}
        return self._store(calendar, defaults | fields)["id"]

    def change(self, calendar, event_id, **fields):
        return self._store(calendar, _patched(self.find(calendar, event_id), fields))

    def find(self, calendar, event_id):
        events = self._events[calendar]
        series = events.get(event_id.rpartition("_")[0], {})
        found = events.get(event_id) or _instances(series).get(event_id)
        if not found:
            raise refusal(404, "notFound")
        return found

    def events(self, calendar):
        with self._lock:
            return [event for event in self._events[calendar].values() if event["status"] != "cancelled"]

    def shown(self, calendar):
        """The start and title of each occurrence, as Google's own app shows them."""
        events = self._events[calendar]
        occurrences = {}
        for event in events.values():
            occurrences |= _instances(event)
        occurrences |= {event_id: event for event_id, event in events.items() if not event.get("recurrence")}
        living = [event for event in occurrences.values() if event["status"] != "cancelled"]
        return sorted((_moment(event["start"]).isoformat()[:16], event.get("summary")) for event in living)

    def _store(self, calendar, event):
        with self._lock:
            events = self._events[calendar]
            event = event | {"etag": f'"{next(self._versions)}"'}
            others = events.values() if event["id"] in events else []
            exceptions = [each["id"] for each in others if each.get("recurringEventId") == event["id"]]
            for outgrown in set(exceptions) - (_instances(event).keys() if exceptions else set()):
                del events[outgrown]
            series = events.get(event.get("recurringEventId"))
            if series:
                events[series["id"]] = series | {"etag": event["etag"]}
            events[event["id"]] = event
            return event

    def _token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        public = _private_key().public_key()
        pem = public.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.PKCS1)
        claims = jwt.decode(form["assertion"], pem, audience=f"{self._url}/token")
        assert claims["scope"].endswith("/auth/calendar.events")
        if claims["iss"] != ADDRESS:
            raise Status(400, {"error": "invalid_grant"})
        token = secrets.token_hex(8)
        self.access_tokens.add(f"Bearer {token}")
        return {"access_token": token, "expires_in": 3599}

    def _call(self, request, calendar, event_id, instances):
        self.requests.append(request)
        self.interfere(request)
        if request.headers["Authorization"] not in self.access_tokens:
            raise refusal(401, "authError")
        if not self.roles.get(calendar):
            raise refusal(404, "notFound")
        with self._lock:
            if request.method != "GET":
                reply = self._write(request, calendar, event_id)
            elif event_id and not instances:
                reply = self._as_given(self.find(calendar, event_id))
            else:
                reply = self._list(request.query, calendar, event_id)
        self.afterwards(request)
        return reply

    def _write(self, request, calendar, event_id):
        if self.roles[calendar] == "reader":
            raise refusal(403, "requiredAccessLevel")
        if request.method == "POST":
            body = request.json
            assert re.fullmatch("[a-v0-9]{5,1024}", body["id"])
            if body["id"] in self._events[calendar]:
                raise refusal(409, "duplicate")
            self._check(body, body)
            return self.find(calendar, self.add(calendar, **body))
        old = self.find(calendar, event_id)
        is_deleted = old["status"] == "cancelled"
        if is_deleted and request.method == "DELETE":
            raise refusal(410, "deleted")
        if request.headers.get("If-Match", old["etag"]) != old["etag"]:
            raise refusal(412, "conditionNotMet")
        if request.method == "DELETE":
            self.change(calendar, event_id, status="cancelled")
            raise Status(204)
        if is_deleted and "recurringEventId" not in old and not self.restores_deleted:
            raise refusal(403, "forbidden")
        self._check(request.json, _patched(old, request.json))
        return self._as_given(self.change(calendar, event_id, **request.json))

    @staticmethod
    def _check(body, event):
        assert body.keys() <= WRITABLE
        assert ("date" in event["start"]) != ("dateTime" in event["start"])
        assert _moment(event["start"]) < _moment(event["end"])
        if event.get("recurrence"):
            assert "date" in event["start"] or "timeZone" in event["start"]
            assert all(line.startswith(("RRULE", "RDATE", "EXDATE")) for line in event["recurrence"])

    @staticmethod
    def _as_given(event):
        if event["status"] == "cancelled":
            return {name: event[name] for name in OF_CANCELLED if name in event}
        return event

    def _list(self, query, calendar, series):
        if "pageToken" in query:
            items, last_page = self._listings[query["pageToken"]]
        elif series:
            items = self._occurrences(query, calendar, series)
            last_page = {}
        else:
            items, last_page = self._changes(query, calendar)
        size = min(self.page_size, int(query["maxResults"]))
        page = {"summary": calendar, "timeZone": ZONE, "accessRole": self.roles[calendar]}
        page["items"] = [self._as_given(item) for item in items[:size]]
        if len(items) <= size:
            return page | last_page
        token = secrets.token_hex(8)
        self._listings[token] = (items[size:], last_page)
        return page | {"nextPageToken": token}

    def _occurrences(self, query, calendar, series):
        events = self._events[calendar]
        occurrences = [events.get(key, item) for key, item in _instances(events[series]).items()]
        days = {id(item): _moment(item["start"]).isoformat()[:10] for item in occurrences}
        return [item for item in occurrences if query["timeMin"][:10] <= days[id(item)] <= query["timeMax"][:10]]

    def _changes(self, query, calendar):
        assert query.keys() <= {"maxResults", "syncToken"}
        events = self._events[calendar]
        if "syncToken" not in query:
            items = [each for each in events.values() if each["status"] != "cancelled" or "recurringEventId" in each]
        elif query["syncToken"] in self.sync_tokens:
            known = self.sync_tokens[query["syncToken"]]
            items = [each for each in events.values() if known.get(each["id"]) != each["etag"]]
            items += [{"id": event_id, "status": "cancelled"} for event_id in known.keys() - events.keys()]
        else:
            raise refusal(410, "fullSyncRequired")
        token = secrets.token_hex(8)
        self.sync_tokens[token] = {each["id"]: each["etag"] for each in events.values()}
        return items, {"nextSyncToken": token}
