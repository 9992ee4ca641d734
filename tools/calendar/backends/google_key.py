"""The service account's key, and the access tokens that it buys."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import httpx
from cachetools import TTLCache

from tools.calendar.settings import CalendarSettings
from tools.kit.http import Http
from tools.kit.language import N_

from .protocol import REQUEST_SECONDS, Denied, Unreachable

SCOPE = "https://www.googleapis.com/auth/calendar.events"
GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
TOKEN_SECONDS = 3600
NO_KEY = N_("Google Calendar is not set up here. My owner can do that with: scrubjay setup google")
BAD_KEY = N_("GOOGLE_SERVICE_ACCOUNT is not a service account's JSON key, or its path. My owner has to fix that.")
REFUSED_KEY = N_("Google refuses the key in GOOGLE_SERVICE_ACCOUNT. My owner has to make a new one.")


@dataclass(frozen=True)
class Key:
    address: str  # Users share their calendars with this.
    token_url: str
    text: str = field(repr=False)  # The whole key, as JSON on one line.


_tokens: TTLCache[Key, str] = TTLCache(2, TOKEN_SECONDS - 300)


def key_from(settings: CalendarSettings) -> Key:
    if not settings.google_service_account:
        raise Denied(NO_KEY)
    return read_key(settings.google_service_account.get_secret_value().strip())


@lru_cache(1)
def read_key(json_or_path: str) -> Key:
    try:
        is_json = json_or_path.startswith("{")
        info = json.loads(json_or_path if is_json else Path(json_or_path).expanduser().read_bytes(), strict=False)
        return Key(info["client_email"], info["token_uri"], json.dumps(info, separators=(",", ":")))
    except (OSError, ValueError, KeyError, TypeError):
        raise Denied(BAD_KEY) from None


async def access_token(http: Http, key: Key, *, renew: bool = False) -> str:
    token = _tokens.get(key)
    if token and not renew:
        return token
    form = {"grant_type": GRANT, "assertion": await asyncio.to_thread(_signed_assertion, key)}
    try:
        response = await http.client.post(key.token_url, data=form, timeout=REQUEST_SECONDS)
        if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED):
            raise Denied(REFUSED_KEY)
        token = str(response.raise_for_status().json()["access_token"])
    except (httpx.HTTPError, ValueError, KeyError):
        raise Unreachable from None
    _tokens[key] = token
    return token


def _signed_assertion(key: Key) -> str:
    from google.auth import crypt, jwt

    now = int(time.time())
    claims = {"iss": key.address, "scope": SCOPE, "aud": key.token_url, "iat": now, "exp": now + TOKEN_SECONDS}
    try:
        signer = crypt.RSASigner.from_service_account_info(json.loads(key.text))  # type: ignore[no-untyped-call]
    except ValueError:
        raise Denied(BAD_KEY) from None
    assertion: bytes = jwt.encode(signer, claims)  # type: ignore[no-untyped-call]
    return assertion.decode()
