"""Requests for the events of one Google calendar."""

from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import quote

import httpx

from memory.json_types import JsonObject
from tools.calendar.settings import CalendarSettings
from tools.kit.changes import CHANGED
from tools.kit.errors import ToolError
from tools.kit.http import Http
from tools.kit.language import N_

from .google_key import access_token, key_from
from .protocol import REQUEST_SECONDS, Busy, Denied, Refused, Unreachable, backing_off

PAGE = 1000
RATE_LIMITS = ("rateLimitExceeded", "userRateLimitExceeded", "quotaExceeded")
MISSING = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
API_IS_OFF = N_("The Google Calendar API is off in the project of GOOGLE_SERVICE_ACCOUNT. My owner has to enable it.")
NOT_SHARED = N_("Google does not show me that calendar. Share it with me as /connect google describes.")
REFUSALS = {
    "requiredAccessLevel": N_("I may only read that calendar. In Google Calendar, let me make changes to events."),
    "forbiddenForNonOrganizer": N_("That event is someone else's, so only they can change it."),
    "conditionNotMet": CHANGED,
}


class GoogleApi:
    def __init__(self, http: Http, settings: CalendarSettings, calendar_id: str) -> None:
        self._http = http
        self._key = key_from(settings)
        self._url = f"{settings.google_calendar_url}/calendar/v3/calendars/{quote(calendar_id, safe='')}/events"

    async def pages(self, query: dict[str, str | int], series: str = "") -> AsyncIterator[JsonObject]:
        """List the calendar, or a series' instances. An empty page is not the end."""
        path = f"/{quote(series, safe='')}/instances" if series else ""
        query = {"maxResults": PAGE, **query}
        while True:
            try:
                page = await self._request("GET", path, query=query)
            except Refused as refusal:
                if not series and refusal.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                    raise Denied(NOT_SHARED) from None
                raise
            if page.get("accessRole") in ("none", "freeBusyReader"):
                raise Denied(NOT_SHARED)
            yield page
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    async def describe(self) -> JsonObject:
        """The calendar's name, its zone, and what the service account may do there."""
        return await anext(self.pages({"maxResults": 1}))

    async def get(self, event_id: str) -> JsonObject | None:
        try:
            return await self._request("GET", f"/{quote(event_id, safe='')}")
        except Refused as refusal:
            if refusal.status in MISSING:
                return None
            raise

    async def insert(self, event: JsonObject) -> JsonObject:
        """Add an event that has an id. If that is taken, return the event that has it."""
        try:
            return await self._request("POST", "", body=event)
        except Refused as refusal:
            taken = await self.get(event["id"]) if refusal.status == HTTPStatus.CONFLICT else None
            if not taken:
                raise
            return taken

    async def patch(self, event_id: str, fields: JsonObject, etag: str | None) -> JsonObject:
        return await self._request("PATCH", f"/{quote(event_id, safe='')}", body=fields, etag=etag)

    async def delete(self, event_id: str, etag: str | None) -> None:
        try:
            await self._request("DELETE", f"/{quote(event_id, safe='')}", etag=etag)
        except Refused as refusal:
            if refusal.status not in MISSING:
                raise

    @backing_off
    async def _request(
        self,
        method: str,
        path: str,
        *,
        query: dict[str, str | int] | None = None,
        body: JsonObject | None = None,
        etag: str | None = None,
    ) -> JsonObject:
        headers = {"If-Match": etag} if etag else {}
        try:
            for renew in (False, True):
                headers["Authorization"] = f"Bearer {await access_token(self._http, self._key, renew=renew)}"
                response = await self._http.client.request(
                    method, self._url + path, params=query, json=body, headers=headers, timeout=REQUEST_SECONDS
                )
                if response.status_code != HTTPStatus.UNAUTHORIZED:
                    break
            reply: JsonObject = response.json() if response.content else {}
        except (httpx.HTTPError, ValueError):
            raise Unreachable from None
        if not response.is_success:
            raise _error_for(response.status_code, reply)
        return reply


def _error_for(status: int, reply: JsonObject) -> ToolError:
    details = reply.get("error", {}).get("errors") or [{}]
    reason = details[0].get("reason", "")
    if reason in RATE_LIMITS or status == HTTPStatus.TOO_MANY_REQUESTS:
        return Busy()
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return Unreachable()
    if reason == "accessNotConfigured":
        return Denied(API_IS_OFF)
    if reason in REFUSALS:
        return ToolError(REFUSALS[reason])
    return Refused(status)
